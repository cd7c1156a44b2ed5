DELETE FROM mart.revenue WHERE day = '{{ ds }}';
INSERT INTO mart.revenue (day, country, amount)
SELECT o.day, c.country, sum(o.total)
FROM raw.orders o JOIN raw.customers c ON c.id = o.customer_id
WHERE o.status = 'paid' AND o.day = '{{ ds }}'
GROUP BY 1, 2;
