-- star variants
CREATE TABLE t AS SELECT * EXCLUDE (email) REPLACE (id || email AS id) RENAME (name AS who) FROM customers
--> t.id: customers.id customers.email; t.who: customers.name

-- star ilike
CREATE TABLE t AS SELECT * ILIKE '%id' FROM orders
--> t.id: orders.id; t.customer_id: orders.customer_id

-- flatten
CREATE TABLE t AS SELECT s.v:user.id::int AS a, f.value:sku::string AS b, g.value AS c
FROM s, LATERAL FLATTEN(input => s.items, outer => TRUE) f, TABLE(FLATTEN(f.value:tags)) g
--> t.a: s.v; t.b: s.items; t.c: s.items

-- flatten with bare names
CREATE TABLE t AS SELECT k, value::string AS tag FROM s, LATERAL FLATTEN(input => tags)
--> t.k: s.k; t.tag: s.tags

-- split_to_table
CREATE TABLE t AS SELECT k, p.value AS part FROM s, LATERAL SPLIT_TO_TABLE(s.csv, ',') p
--> t.k: s.k; t.part: s.csv

-- qualify on an alias
CREATE TRANSIENT TABLE t CLUSTER BY (id) AS SELECT id, row_number() OVER (PARTITION BY customer_id ORDER BY placed) rn FROM orders QUALIFY rn = 1
--> t.id: orders.id; t.rn: orders.customer_id orders.placed

-- a lateral alias
CREATE TABLE t AS SELECT total * 2 AS gross, gross + id AS net FROM orders
--> t.gross: orders.total; t.net: orders.total orders.id

-- a lateral alias over unknown columns
CREATE TABLE t AS SELECT x * 2 AS gross, gross + y AS net FROM s
--> t.gross: s.x; t.net: s.y
--warns ambiguous-column

-- insert all
INSERT ALL WHEN x > 0 THEN INTO t (a) VALUES (y) INTO pair ELSE INTO w (a, b) VALUES (y, x) SELECT x, y FROM s
--> t.a: s.y; pair.a: s.x; pair.b: s.y; w.a: s.y; w.b: s.x

-- clone
CREATE OR REPLACE TABLE t CLONE pair AT (OFFSET => -60)
--> t.a: pair.a; t.b: pair.b

-- swap
CREATE OR REPLACE TABLE stage AS SELECT x AS a, y AS b FROM s; ALTER TABLE stage SWAP WITH pair; DROP TABLE stage
--> pair.a: s.x; pair.b: s.y
--writes pair

-- use
USE ROLE etl; USE WAREHOUSE wh; USE DATABASE db; USE SCHEMA mart; INSERT INTO t (a) SELECT x FROM raw.s WHERE EXISTS (SELECT 1 FROM other..u)
--> db.mart.t.a: db.raw.s.x
--reads db.raw.s other.public.u

-- a dynamic table
CREATE OR REPLACE DYNAMIC TABLE t TARGET_LAG = '1 minute' WAREHOUSE = wh REFRESH_MODE = AUTO AS SELECT x FROM s
--> t.x: s.x

-- a secure view with policies
CREATE OR REPLACE SECURE VIEW t (p COMMENT 'one', q WITH MASKING POLICY m) WITH ROW ACCESS POLICY r ON (p) COMMENT = 'v' AS SELECT x, y FROM s
--> t.p: s.x; t.q: s.y

-- copy from and to buckets
COPY INTO t FROM 's3://lake/in/' FILE_FORMAT = (TYPE = CSV) CREDENTIALS = (AWS_KEY_ID = 'a' AWS_SECRET_KEY = 'b');
COPY INTO 's3://lake/out/' FROM (SELECT x FROM s) HEADER = TRUE
--reads s s3://lake/in/
--writes t s3://lake/out/

-- copy from a stage
COPY INTO t (a, b) FROM (SELECT $1:a, METADATA$FILENAME FROM @raw.stage/path (FILE_FORMAT => 'f')) ON_ERROR = CONTINUE
--reads
--writes t
--warns unknown-location

-- columns by number
CREATE TABLE t AS SELECT $2 AS p, z.$1 AS q FROM pair z
--> t.p: pair.b; t.q: pair.a

-- columns of values
INSERT INTO t (a, b) SELECT column1, x FROM (VALUES (1), (2)), s
--> t.b: s.x

-- identifier and session variables
SET day = '2020-01-01'; INSERT INTO IDENTIFIER('t') (a, b) SELECT x, $day FROM TABLE('s')
--> t.a: s.x
--newest

-- a name in a variable
INSERT INTO t (a) SELECT x FROM IDENTIFIER($name)
--reads
--warns unknown-table

-- date parts
CREATE TABLE t AS SELECT DATEADD(day, 1, x) a, DATEDIFF(mm, x, y) b, DATE_TRUNC(week, x) c, DATE_PART(epoch_second, x) d,
  LAST_DAY(x, month) e, TIMESTAMPADD(hours, n, x) f, TIME_SLICE(x, 1, 'hour') g FROM s
--> t.a: s.x; t.b: s.x s.y; t.c: s.x; t.d: s.x; t.e: s.x; t.f: s.x s.n; t.g: s.x

-- pivot
CREATE TABLE t AS SELECT * FROM (SELECT customer_id, status, total FROM orders) PIVOT (sum(total) FOR status IN ('a', 'b')) AS p (who, a, b)
--> t.who: orders.customer_id; t.a: orders.total orders.status; t.b: orders.total orders.status

-- unpivot
CREATE TABLE t AS SELECT id, kind, val FROM customers UNPIVOT (val FOR kind IN (name, email))
--> t.id: customers.id; t.val: customers.name customers.email

-- a script block
EXECUTE IMMEDIATE $$ DECLARE n INT DEFAULT 0; BEGIN LET d := CURRENT_DATE(); INSERT INTO t (a, b) SELECT x, :n FROM s; RETURN n; END; $$
--> t.a: s.x

-- a task
CREATE TASK nightly WAREHOUSE = wh SCHEDULE = '5 minute' WHEN SYSTEM$STREAM_HAS_DATA('s') AS INSERT INTO t (a) SELECT x FROM s
--> t.a: s.x

-- object of a whole row
CREATE TABLE t AS SELECT OBJECT_CONSTRUCT(*) AS doc, HASH(* EXCLUDE a) AS h FROM pair
--> t.doc: pair.a pair.b; t.h: pair.b

-- asof join and time travel
CREATE TABLE t AS SELECT s.x, u.y FROM s AT (OFFSET => -60) ASOF JOIN u MATCH_CONDITION (s.at >= u.at) ON s.k = u.k
--> t.x: s.x; t.y: u.y

-- generator
CREATE TABLE t AS SELECT DATEADD(day, SEQ4(), '2020-01-01') AS d FROM TABLE(GENERATOR(ROWCOUNT => 10))
--reads

-- lambdas
CREATE TABLE t AS SELECT TRANSFORM(x, e INT -> e * y) AS a, FILTER(z, e -> e:k > 0) AS b FROM s
--> t.a: s.x s.y; t.b: s.z

-- merge all by name
MERGE INTO dim USING customers c ON dim.id = c.id WHEN MATCHED THEN UPDATE ALL BY NAME WHEN NOT MATCHED THEN INSERT ALL BY NAME
--> dim.id: customers.id; dim.name: customers.name; dim.email: customers.email

-- match_recognize
CREATE TABLE t AS SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY d MEASURES FIRST(x) AS f, LAST(up.y) AS l
  ONE ROW PER MATCH PATTERN (up+) DEFINE up AS x > LAG(x))
--> t.k: s.k; t.f: s.x; t.l: s.y

-- union by name
CREATE TABLE t AS SELECT x, y FROM s UNION ALL BY NAME SELECT y, x FROM u
--> t.x: s.x u.x; t.y: s.y u.y

-- a temporary table in a schema
CREATE TEMPORARY TABLE stage.z LIKE pair; INSERT INTO stage.z SELECT x, y FROM s; INSERT OVERWRITE INTO daily SELECT * FROM stage.z
--> daily.day: s.x; daily.amount: s.y
--reads s

-- connect by
CREATE TABLE t AS SELECT x, LEVEL AS depth, CONNECT_BY_ROOT y AS top, SYS_CONNECT_BY_PATH(z, '/') AS p FROM s START WITH k IS NULL CONNECT BY k = PRIOR x
--> t.x: s.x; t.top: s.y; t.p: s.z

-- a stage and a warehouse make no table
ALTER SESSION SET QUERY_TAG = 'x'; CREATE STAGE st URL = 's3://b/'; ALTER WAREHOUSE wh RESUME; LIST @st
--writes

-- a table replaced by a query of itself
CREATE OR REPLACE TABLE pair AS SELECT b AS a, a AS b FROM pair
--> pair.a: pair.b; pair.b: pair.a

-- a scripting block with a variable
DECLARE cutoff DATE; BEGIN SELECT max(day) INTO :cutoff FROM daily; INSERT INTO t (a, b) SELECT x, cutoff FROM s WHERE d > :cutoff; END
--> t.a: s.x
--warns unknown-column

-- merge with a deduplicated source
MERGE INTO dim AS tgt USING (SELECT * FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY at DESC) = 1) AS src ON tgt.id = src.k
WHEN MATCHED AND src.METADATA$ACTION = 'DELETE' THEN DELETE WHEN MATCHED THEN UPDATE SET tgt.name = IFF(src.n = '', tgt.name, src.n)
--> dim.name: s.n dim.name

-- pivot columns by their quoted names
CREATE TABLE t AS SELECT customer_id, "'a'" AS a FROM (SELECT customer_id, status, total FROM orders) PIVOT (sum(total) FOR status IN ('a', 'b'))
--> t.customer_id: orders.customer_id; t.a: orders.total orders.status

-- a dynamic pivot
CREATE TABLE t AS SELECT * FROM (SELECT customer_id, status, total FROM orders) PIVOT (sum(total) FOR status IN (ANY ORDER BY status))
--> t.customer_id: orders.customer_id
--warns unknown-columns

-- a pivot of unknown columns
CREATE TABLE t AS SELECT k, "'a'" AS a FROM s PIVOT (sum(x) FOR y IN ('a'))
--> t.k: s.k; t.a: s.x s.y

-- an alias of the same name over unknown columns
CREATE TABLE t AS SELECT trim(x) AS x, upper(x) AS y, coalesce(k, j) AS k, k + 1 AS n FROM s GROUP BY ALL
--> t.x: s.x; t.y: s.x; t.k: s.k s.j; t.n: s.k

-- a path with brackets and a column as its key
CREATE TABLE t AS SELECT v['a'][0]:b AS a, v[k] AS b, GET_PATH(v, 'a.b') AS c, s.v:"Name"::varchar AS d FROM s
--> t.a: s.v; t.b: s.v s.k; t.c: s.v; t.d: s.v

-- a key of an object that the query builds
CREATE TABLE t AS SELECT o:p AS a, o['q'] AS b FROM (SELECT OBJECT_CONSTRUCT('p', x, 'q', y) AS o FROM s)
--> t.a: s.x; t.b: s.y

-- a whole name before a column
CREATE TABLE t AS SELECT db.raw.s.x, raw.s.y, s.z FROM db.raw.s
--> t.x: db.raw.s.x; t.y: db.raw.s.y; t.z: db.raw.s.z

-- a table with typed columns and a query
CREATE OR REPLACE TABLE t (a NUMBER(9, 0) NOT NULL, b VARCHAR COMMENT 'b', PRIMARY KEY (a)) COPY GRANTS DATA_RETENTION_TIME_IN_DAYS = 1 AS SELECT x, y FROM s SAMPLE (10)
--> t.a: s.x; t.b: s.y

-- changes
INSERT INTO t (a) SELECT x FROM s CHANGES (INFORMATION => DEFAULT) AT (TIMESTAMP => $since)
--> t.a: s.x

-- the result of the last query
CREATE TABLE t AS SELECT "name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))
--warns unknown-table

-- a cte that has its table's name, in a union
CREATE TABLE t AS WITH s AS (SELECT x FROM u UNION ALL SELECT x FROM raw.s) SELECT x FROM s
--> t.x: u.x raw.s.x

-- a pipe
CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @st
--strict
--writes t
--warns unknown-location

-- a table function in table
CREATE TABLE t AS SELECT k, f.value AS v FROM s, TABLE(SPLIT_TO_TABLE(csv, ',')) f
--> t.k: s.k; t.v: s.csv

-- a new schema becomes the current one
USE DATABASE shop; CREATE OR REPLACE SCHEMA mart; CREATE TABLE t AS SELECT x FROM raw.s
--> shop.mart.t.x: shop.raw.s.x

-- a database is cloned
CREATE DATABASE b CLONE a
--warns unknown-table

-- a session variable that a query fills
SET newest = (SELECT max(x) FROM u); INSERT INTO t (a, b) SELECT trunc(x, month), $newest FROM s
--> t.a: s.x
--warns unsupported-sql

-- a stream leads to its table
CREATE STREAM news ON TABLE s; CREATE TASK k WAREHOUSE = w WHEN SYSTEM$STREAM_HAS_DATA('news') AS INSERT INTO t (a) SELECT x FROM news;
EXECUTE TASK k
--strict
--> t.a: s.x
--reads s
--writes news t
--warns unknown-columns

-- a procedure with no quotes looks in its own schema
CREATE PROCEDURE m.p(n INT) RETURNS INT LANGUAGE SQL EXECUTE AS OWNER AS DECLARE c CURSOR FOR SELECT y FROM r.u;
BEGIN LET k := 1; INSERT INTO t (a, b) SELECT x, :n FROM r.s; RETURN 1; END; CALL m.p(1); TRUNCATE w
--strict
--> m.t.a: r.s.x
--reads r.s r.u
--writes m.t w

-- a variable names the schema
SET s = 'mart'; USE SCHEMA IDENTIFIER($s); TRUNCATE t; USE SCHEMA IDENTIFIER($other); TRUNCATE u
--writes mart.t
--warns unknown-table

-- a function that is a query
CREATE FUNCTION best() RETURNS TABLE (y INT) AS 'SELECT y FROM u'; SELECT * FROM TABLE(best())
--strict
--reads u

-- a procedure of another database uses that one's tables, unless it runs as its caller
USE a.b; CREATE PROCEDURE m.p() RETURNS INT AS $$ BEGIN TRUNCATE t; END $$;
CREATE PROCEDURE x.m.q() RETURNS INT EXECUTE AS CALLER AS $$ BEGIN TRUNCATE u; END $$; CALL x.m.p(); CALL x.m.q(); TRUNCATE w
--strict
--writes x.m.t a.b.u a.b.w
