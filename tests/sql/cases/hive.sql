-- static and dynamic partitions
CREATE TABLE t (a int) PARTITIONED BY (y int, m int) STORED AS ORC; INSERT OVERWRITE TABLE t PARTITION (y = 2020, m) SELECT x, z FROM s
--> t.a: s.x; t.m: s.z

-- a dynamic partition of an unknown table
INSERT OVERWRITE TABLE t PARTITION (dt) SELECT x, day FROM s DISTRIBUTE BY day
--> t.x: s.x; t.dt: s.day
--warns assumed-columns

-- a partition and a column list
INSERT INTO TABLE t PARTITION (dt = '1') (a, b) SELECT x, y FROM s
--> t.a: s.x; t.b: s.y

-- several inserts from one source
FROM orders o JOIN s ON o.id = s.k
INSERT OVERWRITE TABLE daily SELECT placed, sum(total) GROUP BY placed
INSERT INTO TABLE pair SELECT o.id, s.x WHERE status = 'a'
--> daily.day: orders.placed; daily.amount: orders.total; pair.a: orders.id; pair.b: s.x

-- json_tuple
CREATE TABLE t AS SELECT j.p, j.q FROM s LATERAL VIEW json_tuple(s.doc, 'p', 'q') j AS p, q
--> t.p: s.doc; t.q: s.doc

-- a directory and a load
INSERT OVERWRITE DIRECTORY 's3://lake/out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' SELECT x FROM s;
LOAD DATA INPATH 'hdfs://nn/in' OVERWRITE INTO TABLE t PARTITION (dt = '1')
--reads s hdfs://nn/in
--writes t s3://lake/out

-- settings and variables
SET hive.exec.dynamic.partition.mode=nonstrict; ADD JAR /opt/udf.jar; CREATE TEMPORARY FUNCTION f AS 'a.B'; USE mart;
INSERT INTO t (a) SELECT f(x) FROM raw.s WHERE dt = '${hiveconf:day}'; MSCK REPAIR TABLE t; ALTER TABLE t ADD IF NOT EXISTS PARTITION (dt = '1')
--> mart.t.a: raw.s.x

-- transform
CREATE TABLE t AS SELECT TRANSFORM (x, y) USING 'a.py' AS (p, q) FROM s
--reads s
--warns unsupported-sql

-- a pattern of columns
CREATE TABLE t AS SELECT `(dt)?+.+` FROM s
--warns unsupported-sql

-- a cte before the insert
WITH c AS (SELECT x, y FROM s) INSERT OVERWRITE TABLE pair SELECT * FROM c
--> pair.a: s.x; pair.b: s.y
