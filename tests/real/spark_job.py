"""Joins a file with a PostgreSQL table, and writes a folder, a table there and a table of Spark's own."""

import os
import sys

from pyspark.sql import SparkSession

folder, url = sys.argv[1:]
login = {"user": "postgres", "password": os.environ["SHOP_PASSWORD"], "driver": "org.postgresql.Driver"}
spark = SparkSession.builder.getOrCreate()

customers = spark.read.csv(f"{folder}/customers.csv", schema="id int, country string")
orders = spark.read.jdbc(url, "public.orders", properties=login)
revenue = orders.join(customers, orders.customer == customers.id).select(
    "country", orders.total.alias("amount")
)

revenue.write.parquet(f"{folder}/revenue/")
revenue.write.jdbc(url, "public.revenue", mode="append", properties=login)
revenue.write.saveAsTable("kept")
spark.stop()
