-- properties
CREATE TABLE IF NOT EXISTS t WITH (format = 'PARQUET', partitioned_by = ARRAY['y']) AS SELECT x, y FROM s WITH DATA
--> t.x: s.x; t.y: s.y

-- unnest
CREATE TABLE t AS SELECT k, p, q, key FROM s CROSS JOIN UNNEST(x, y) AS a (p, q) CROSS JOIN UNNEST(m) AS b (key, value)
--> t.k: s.k; t.p: s.x; t.q: s.y; t.key: s.m

-- unnest of literal arrays
CREATE TABLE t AS SELECT label, n FROM pair CROSS JOIN UNNEST(ARRAY['a', 'b'], ARRAY[a, b]) AS z (label, n)
--> t.n: pair.a pair.b

-- rows and lambdas
CREATE TABLE t AS SELECT CAST(ROW(x, y) AS ROW(p int, q int)) a, reduce(z, 0, (acc, v) -> acc + v, acc -> acc) b, addr.city, TRY(k / j) c FROM s
--> t.a: s.x s.y; t.b: s.z; t.city: s.addr; t.c: s.k s.j

-- use
USE hive.mart; SET SESSION query_max_run_time = '1h'; CREATE OR REPLACE VIEW t SECURITY INVOKER AS SELECT x FROM raw.s FOR VERSION AS OF 1
--> hive.mart.t.x: hive.raw.s.x

-- athena's unload
UNLOAD (SELECT x FROM s) TO 's3://lake/out/' WITH (format = 'PARQUET')
--reads s
--writes s3://lake/out/

-- athena's external table
CREATE EXTERNAL TABLE `t` (`a` string, b array<string>) PARTITIONED BY (dt string)
ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe' LOCATION 's3://lake/t/'
--reads s3://lake/t/
--writes t

-- upkeep
ALTER TABLE t EXECUTE optimize; ANALYZE t
--writes

-- a query passed through
CREATE TABLE t AS SELECT x FROM TABLE(pg.system.query(query => 'SELECT x FROM s'))
--reads
--warns unknown-table

-- an array of rows
CREATE TABLE t AS SELECT p, q FROM s CROSS JOIN UNNEST(ARRAY[ROW(x, y), ROW(z, k)]) AS e (p, q)
--> t.p: s.x s.z; t.q: s.y s.k

-- a field of a row that is cast
CREATE TABLE t AS SELECT r.q FROM (SELECT CAST(ROW(x, y) AS ROW(p int, q int)) AS r FROM s)
--> t.q: s.y

-- the newest value, and a map
CREATE TABLE t AS SELECT max_by(x, d) a, map_agg(k, j) b, element_at(m, 'a') c, date_add('day', n, d) e, "$path" f FROM s
--> t.a: s.x s.d; t.b: s.k s.j; t.c: s.m; t.e: s.n s.d
