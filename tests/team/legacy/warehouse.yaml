connections:
  - name: warehouse
    type: postgres
    namespace: postgres://db.example.com:5432
    default_database: shop
    default_schema: public
    assets: [shop.raw.orders, shop.raw.customers, shop.raw.refunds, shop.mart.revenue, shop.mart.churn,
             shop.mart.board_pack, shop.mart.segments]
    columns:
      shop.raw.orders: [id, customer_id, total, status, day]
      shop.raw.customers: [id, email, country]
      shop.raw.refunds: [order_id, amount]
      shop.mart.revenue: [day, country, amount]
      shop.mart.board_pack: [day, revenue]
      shop.mart.segments: [country, customers]
  - name: lake
    type: s3
    assets: [lake/landing/orders/part-0.json, lake/features/customers/part-0.parquet, lake/exports/contacts.csv]
