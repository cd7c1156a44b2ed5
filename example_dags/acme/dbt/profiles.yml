acme:
  target: prod
  outputs:
    prod:
      type: postgres
      host: db.example.com
      port: 5432
      user: dbt
      password: "{{ env_var('DBT_PASSWORD', '') }}"
      dbname: shop
      schema: mart
