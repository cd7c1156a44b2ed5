connections:
  - name: warehouse
    type: snowflake
    namespace: snowflake://ab67890.eu-west-1
    assets: [SHOP.APP.ORDERS]
