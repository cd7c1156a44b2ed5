connections:
  - name: warehouse
    type: redshift
    properties:
      redshift.url: jdbc:redshift://etl.abc123.eu-west-1.redshift.amazonaws.com:5439/prod
    crawled_at: 2025-03-01T06:00:00Z
    assets: [prod.public.orders, prod.public.Zürich]
    definitions:
      recent: ["CREATE MATERIALIZED VIEW public.recent AS SELECT * FROM public.orders"]
  - name: shop
    type: postgres
    namespace: postgres://db:5432
    unknown_properties: [jdbc.url]
