-- from first
CREATE OR REPLACE TABLE t AS FROM pair
--> t.a: pair.a; t.b: pair.b

-- star variants
CREATE TABLE t AS SELECT c.* EXCLUDE (id) REPLACE (lower(email) AS name) FROM customers c
--> t.name: customers.email; t.email: customers.email

-- a qualified exclude
INSERT INTO t (a, b, c, d, e) SELECT * EXCLUDE (d.id) FROM customers c, dim d
--> t.a: customers.id; t.b: customers.name; t.c: customers.email; t.d: dim.name; t.e: dim.email

-- or replace, by name
INSERT OR REPLACE INTO pair BY NAME SELECT x AS b FROM s
--> pair.b: s.x

-- files
CREATE TABLE t AS SELECT x FROM read_parquet('s3://lake/in/*.parquet'); CREATE TABLE w AS SELECT y FROM 's3://lake/a.csv';
COPY (SELECT z FROM u) TO 's3://lake/out.parquet' (FORMAT parquet)
--> t.x: s3://lake/in/*.parquet.x; w.y: s3://lake/a.csv.y
--reads s3://lake/in/*.parquet s3://lake/a.csv u
--writes t w s3://lake/out.parquet

-- comprehensions, structs and chained calls
CREATE TABLE t AS SELECT [e * k FOR e IN x IF e > 0] AS a, {'p': y} AS b, z.lower() AS c, d: j + 1 FROM s
--> t.a: s.x s.k; t.b: s.y; t.c: s.z; t.d: s.j

-- columns by pattern
CREATE TABLE t AS SELECT COLUMNS('.*id') FROM orders
--warns unsupported-sql

-- the pivot statement
CREATE TABLE t AS PIVOT orders ON status USING sum(total) GROUP BY customer_id
--reads orders
--warns unsupported-sql

-- set-up
INSTALL httpfs; LOAD httpfs; ATTACH 'a.db' AS a; CREATE MACRO twice(v) AS v * 2; CREATE TABLE t AS SELECT twice(x) AS a FROM s
--> t.a: s.x

-- range
CREATE TABLE t AS SELECT i, x FROM range(10) r (i), s
--> t.x: s.x
