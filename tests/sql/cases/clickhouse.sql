-- engine and settings
CREATE TABLE t ON CLUSTER c ENGINE = MergeTree ORDER BY x AS SELECT x, argMax(y, z) AS y2 FROM s FINAL PREWHERE k > 0 GROUP BY x SETTINGS max_threads = 1
--> t.x: s.x; t.y2: s.y s.z

-- a materialized view fills another table
CREATE MATERIALIZED VIEW mv TO daily AS SELECT sumState(total) AS amount, toDate(placed) AS day FROM orders GROUP BY day
--> daily.amount: orders.total; daily.day: orders.placed

-- array join
INSERT INTO t (a, b) SELECT k, tag FROM s LEFT ARRAY JOIN tags AS tag
--> t.a: s.k; t.b: s.tags

-- with names an expression
INSERT INTO t (a, b) WITH x * 2 AS twice, (SELECT max(y) FROM u) AS top SELECT twice, top FROM s
--> t.a: s.x; t.b: u.y

-- an alias is used before it is given
INSERT INTO t (a, b) SELECT twice + 1, x * 2 AS twice FROM s
--> t.a: s.x; t.b: s.x

-- the shape of another table
CREATE TABLE t AS pair; INSERT INTO t SELECT x, y FROM s
--> t.a: s.x; t.b: s.y
--reads s

-- exchange
CREATE TABLE fresh ENGINE = Memory AS SELECT x AS a FROM s; EXCHANGE TABLES fresh AND t; DROP TABLE fresh
--> t.a: s.x

-- mutations
ALTER TABLE pair UPDATE a = b WHERE b > 0; ALTER TABLE t DELETE WHERE k = 1
--> pair.a: pair.b
--writes pair t

-- parameters and parametric functions
INSERT INTO t (a, b, c) SELECT quantile(0.9)(x), {day:Date}, arrayMap(e -> e + k, y) FROM s LIMIT 1 BY k
--> t.a: s.x; t.c: s.y s.k

-- a file
INSERT INTO t (a) SELECT x FROM s3('s3://lake/in/a.csv', 'CSV')
--> t.a: s3://lake/in/a.csv.x
--reads s3://lake/in/a.csv

-- an alias inside an expression
INSERT INTO t (a, b) SELECT (x + 1 AS n) * 2, n FROM s
--> t.a: s.x; t.b: s.x
