sources:
  - name: staging
    tables:
      - name: orders
