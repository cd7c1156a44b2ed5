select day, sum(total) as amount from {{ source('staging', 'orders') }} group by day
