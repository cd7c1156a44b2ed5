-- keys and styles
CREATE TABLE t DISTSTYLE KEY DISTKEY (x) COMPOUND SORTKEY (x, y) AS SELECT x, y FROM s
--> t.x: s.x; t.y: s.y

-- the staging upsert
BEGIN; CREATE TEMP TABLE z (LIKE dim); INSERT INTO z SELECT k, n, e FROM s;
DELETE FROM dim USING z WHERE dim.id = z.id; INSERT INTO dim SELECT * FROM z; DROP TABLE z; END;
--> dim.id: s.k; dim.name: s.n; dim.email: s.e
--reads s

-- copy through a temporary table
CREATE TEMP TABLE z (a int ENCODE az64, b varchar(max));
COPY z FROM 's3://lake/in/' IAM_ROLE 'arn:aws:iam::1:role/r' FORMAT AS JSON 'auto' GZIP TIMEFORMAT 'auto'; INSERT INTO pair SELECT * FROM z
--reads s3://lake/in/
--writes pair

-- unload
UNLOAD ('SELECT x FROM s WHERE d = ''2020''') TO 's3://lake/out/' IAM_ROLE default PARQUET ALLOWOVERWRITE
--reads s
--writes s3://lake/out/

-- unload with dollars
UNLOAD ($$ SELECT x FROM s $$) TO 's3://lake/out/' IAM_ROLE default
--reads s
--writes s3://lake/out/

-- merge that removes duplicates
MERGE INTO dim USING customers ON dim.id = customers.id REMOVE DUPLICATES
--> dim.id: customers.id; dim.name: customers.name; dim.email: customers.email

-- append
ALTER TABLE dim APPEND FROM customers
--> dim.id: customers.id; dim.name: customers.name; dim.email: customers.email

-- select into a temporary table
SELECT TOP 10 x INTO #z FROM s; SELECT x AS y INTO TEMP TABLE zz FROM #z; INSERT INTO t (a) (SELECT y FROM zz)
--> t.a: s.x

-- super
CREATE TABLE t AS SELECT o.doc.city AS a, i.sku, n FROM s o, o.items i AT n
--> t.a: s.doc; t.sku: s.items; t.n: s.items
--reads s

-- functions
CREATE TABLE t AS SELECT DATEADD(d, 1, x) a, DATE_PART(dow, x) b, LISTAGG(y, ',') WITHIN GROUP (ORDER BY z) c, SYSDATE d,
  CONVERT(int, k) e, APPROXIMATE COUNT(DISTINCT k) f, DECODE(k, 1, y, z) g FROM s
--> t.a: s.x; t.b: s.x; t.c: s.y s.z; t.e: s.k; t.f: s.k; t.g: s.k s.y s.z

-- a procedure
CREATE OR REPLACE PROCEDURE p(cutoff date) AS $$ BEGIN INSERT INTO t (a) SELECT x FROM s; END; $$ LANGUAGE plpgsql
--> t.a: s.x

-- an external table from a query
CREATE EXTERNAL TABLE spectrum.t PARTITIONED BY (y) STORED AS PARQUET LOCATION 's3://lake/t/' AS SELECT x, y FROM s
--> spectrum.t.x: s.x; spectrum.t.y: s.y

-- update that names its target again
UPDATE t SET a = s.x FROM t t2 JOIN s ON t2.k = s.k WHERE t.k = t2.k
--> t.a: s.x

-- a schema with an alias's name
CREATE TABLE t AS SELECT u.y FROM raw.sales AS sales JOIN sales.u ON sales.k = u.k
--> t.y: sales.u.y

-- an object is unpivoted
CREATE TABLE t AS SELECT k, v, pgdate_part(w, z.d) AS w FROM s z, UNPIVOT z.j AS v AT k
--> t.k: s.j; t.v: s.j; t.w: s.d
