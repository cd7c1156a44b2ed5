-- upsert
INSERT INTO dim AS d (id, name) SELECT k, n FROM s
ON CONFLICT (id) DO UPDATE SET email = EXCLUDED.name || d.email WHERE d.name IS DISTINCT FROM EXCLUDED.name
--> dim.id: s.k; dim.name: s.n; dim.email: s.n dim.email

-- upsert of a row
INSERT INTO pair SELECT x, y FROM s ON CONFLICT ON CONSTRAINT pk DO UPDATE SET (a, b) = ROW(EXCLUDED.b, EXCLUDED.a)
--> pair.a: s.x s.y; pair.b: s.x s.y

-- rows moved by a cte
WITH moved AS (DELETE FROM pair WHERE a < 0 RETURNING *) INSERT INTO t (p, q) SELECT * FROM moved
--> t.p: pair.a; t.q: pair.b
--reads pair
--writes pair t

-- update from
UPDATE daily d SET amount = o.n FROM (SELECT placed, sum(total) n FROM orders GROUP BY 1) o WHERE o.placed = d.day
--> daily.amount: orders.total

-- update from with a bare name that the target lacks
UPDATE daily SET amount = x FROM s, customers c WHERE s.k = c.id
--> daily.amount: s.x

-- delete using
DELETE FROM t USING s, u WHERE t.k = s.k AND s.j = u.j
--reads s u
--rows t: t.k s.k s.j u.j

-- select into
SELECT DISTINCT ON (k) x, y::int INTO UNLOGGED TABLE t FROM s ORDER BY k, z DESC
--> t.x: s.x; t.y: s.y
--rows t: s.k s.z

-- functions name their columns
CREATE TABLE t AS SELECT max(x), coalesce(y, 0), lower(z) FROM s
--> t.max: s.x; t.coalesce: s.y; t.lower: s.z

-- lateral
CREATE TABLE t AS SELECT c.name, l.total FROM customers c
LEFT JOIN LATERAL (SELECT total FROM orders WHERE customer_id = c.id ORDER BY placed DESC LIMIT 1) l ON true
--> t.name: customers.name; t.total: orders.total

-- json functions in from
CREATE TABLE t AS SELECT e ->> 'sku' AS sku, kv.key, r.qty FROM s, jsonb_array_elements(s.items) e,
  LATERAL jsonb_each_text(s.attrs) kv, jsonb_to_recordset(s.lines) AS r (qty int)
--> t.sku: s.items; t.key: s.attrs; t.qty: s.lines

-- unnest of two arrays
CREATE TABLE t AS SELECT p, q FROM s, unnest(s.x, s.y) WITH ORDINALITY AS z (p, q, n)
--> t.p: s.x; t.q: s.y

-- generate_series
CREATE TABLE t AS SELECT d::date AS day, s.x FROM generate_series('2020-01-01'::date, now(), '1 day') d LEFT JOIN s ON s.day = d
--> t.x: s.x

-- a whole row
CREATE TABLE t AS SELECT to_jsonb(p) AS doc, row_to_json(p.*) AS again FROM pair p
--> t.doc: pair.a pair.b; t.again: pair.a pair.b

-- ordered aggregates
CREATE TABLE t AS SELECT string_agg(x, ',' ORDER BY y) AS a, percentile_cont(0.5) WITHIN GROUP (ORDER BY z) AS b FROM s
--> t.a: s.x s.y; t.b: s.z

-- like, on commit drop
CREATE TEMP TABLE z (LIKE pair INCLUDING ALL) ON COMMIT DROP; INSERT INTO z SELECT x, y FROM s; INSERT INTO daily TABLE z
--> daily.day: s.x; daily.amount: s.y

-- create table as table
CREATE TABLE t AS TABLE pair
--> t.a: pair.a; t.b: pair.b

-- a materialized view
CREATE MATERIALIZED VIEW IF NOT EXISTS t (p) WITH (fillfactor = 70) AS SELECT x FROM ONLY s WITH NO DATA; REFRESH MATERIALIZED VIEW t
--> t.p: s.x

-- a view with options
CREATE OR REPLACE VIEW t WITH (security_barrier = true) AS SELECT x FROM s WITH LOCAL CHECK OPTION
--> t.x: s.x

-- a recursive view
CREATE RECURSIVE VIEW t (n) AS SELECT x FROM s UNION ALL SELECT n + 1 FROM t
--> t.n: s.x

-- a do block
DO $$ DECLARE n int := 0; cutoff date; BEGIN
  SELECT max(day) INTO cutoff FROM daily;
  IF n = 0 THEN INSERT INTO t (a, b) SELECT x, n FROM s; ELSE UPDATE t SET a = u.y FROM u; END IF;
END $$
--> t.a: s.x u.y
--reads daily s u
--writes t
--warns unknown-column

-- a function is only defined
CREATE FUNCTION f() RETURNS void AS $$ BEGIN INSERT INTO w (a) SELECT y FROM u; END $$ LANGUAGE plpgsql;
INSERT INTO t (a) SELECT x FROM s
--> t.a: s.x

-- search path
SET search_path TO mart; INSERT INTO t (a) SELECT x FROM raw.s
--> mart.t.a: raw.s.x

-- copy
COPY t (a, b) FROM STDIN WITH (FORMAT csv, HEADER true); COPY (SELECT x FROM s) TO STDOUT WITH CSV HEADER
--reads s
--writes t

-- an element and a field are set
UPDATE t SET a[1] = s.x, b.city = s.y FROM s
--> t.a: s.x; t.b: s.y

-- defaults and overriding
INSERT INTO dim OVERRIDING SYSTEM VALUE VALUES (DEFAULT, (SELECT x FROM s)); INSERT INTO t DEFAULT VALUES
--> dim.name: s.x
--writes dim t

-- operators
CREATE TABLE t AS SELECT x #>> '{a,b}' AS a, y AT TIME ZONE tz AS b, z COLLATE "C" AS c, k = ANY(ks) AS d, (addr).city AS e,
  make_interval(days => n) AS f, ARRAY(SELECT u.y FROM u) AS g, j ? 'key' AS h FROM s
--> t.a: s.x; t.b: s.y s.tz; t.c: s.z; t.d: s.k s.ks; t.e: s.addr; t.f: s.n; t.g: u.y; t.h: s.j

-- merge that does nothing for some
MERGE INTO dim USING customers c ON dim.id = c.id WHEN MATCHED AND dim.name = c.name THEN DO NOTHING
WHEN MATCHED THEN UPDATE SET (name, email) = (c.email, c.name) WHEN NOT MATCHED THEN INSERT (id) VALUES (c.id)
--> dim.name: customers.email; dim.email: customers.name; dim.id: customers.id

-- upkeep
LOCK TABLE t IN EXCLUSIVE MODE; TRUNCATE t RESTART IDENTITY CASCADE; CREATE INDEX ON t (a); ANALYZE t; GRANT SELECT ON t TO r;
ALTER TABLE t OWNER TO r; COMMENT ON TABLE t IS 'x'; ALTER TABLE t ADD CONSTRAINT pk PRIMARY KEY (a); ALTER TABLE t ENABLE ROW LEVEL SECURITY
--writes t

-- a column added to a known table
ALTER TABLE pair ADD COLUMN c int, ADD COLUMN d int; INSERT INTO pair SELECT w, x, y, z FROM s
--> pair.a: s.w; pair.b: s.x; pair.c: s.y; pair.d: s.z

-- a table moved to another schema
CREATE TABLE stage.t AS SELECT x FROM s; ALTER TABLE stage.t SET SCHEMA mart
--> mart.t.x: s.x

-- returning feeds another table
WITH new AS (INSERT INTO dim (name) SELECT x FROM s RETURNING id, name) INSERT INTO t (a, b) SELECT id, name FROM new
--> dim.name: s.x; t.a: dim.id; t.b: dim.name

-- user is no column
INSERT INTO t (a, b, c) SELECT user, nextval('seq'), x FROM s
--> t.c: s.x

-- materialized ctes and a locked read
INSERT INTO t (a) WITH c AS MATERIALIZED (SELECT x FROM s TABLESAMPLE SYSTEM (10) FOR UPDATE SKIP LOCKED) SELECT x FROM c
--> t.a: s.x

-- a foreign key reads nothing
CREATE TABLE t (id serial PRIMARY KEY, k int REFERENCES u (k), n int, CONSTRAINT c CHECK (n > 0)); INSERT INTO t SELECT x, y, z FROM s
--> t.id: s.x; t.k: s.y; t.n: s.z
--reads s

-- a quoted name differs from a bare one
CREATE TABLE t AS SELECT "X" AS a, X AS b FROM (SELECT p AS "X", q AS x FROM s) z
--> t.a: s.p; t.b: s.q

-- a quoted name differs from a known column
CREATE TABLE t AS SELECT "Name" AS a FROM (SELECT x AS "Name" FROM s) z, customers
--> t.a: s.x

-- a set-returning function in the list
CREATE TABLE t AS SELECT k, unnest(tags) AS tag, (jsonb_each(doc)).key FROM s
--> t.k: s.k; t.tag: s.tags; t.key: s.doc

-- a series beside bare names
CREATE TABLE t AS SELECT x, n FROM s, generate_series(1, qty) n
--> t.x: s.x; t.n: s.qty

-- unnest beside bare names
CREATE TABLE t AS SELECT x, tag FROM s CROSS JOIN LATERAL unnest(tags) AS tag
--> t.x: s.x; t.tag: s.tags

-- a record is populated
INSERT INTO t (a) SELECT r.a FROM s, jsonb_populate_record(NULL::pair, s.doc) r
--> t.a: s.doc

-- crosstab
CREATE TABLE t AS SELECT * FROM crosstab('SELECT k, j, x FROM s') AS c (k int, a int)
--warns unknown-table

-- a recursive cte with a cycle clause
CREATE TABLE t AS WITH RECURSIVE r AS (SELECT k, x::text AS path FROM s UNION ALL SELECT s.k, r.path || s.y FROM s JOIN r ON s.j = r.k) SELECT * FROM r
--> t.k: s.k; t.path: s.x s.y

-- update, then insert what was not there
WITH up AS (UPDATE pair p SET b = s.y FROM s WHERE p.a = s.x RETURNING p.*) INSERT INTO pair SELECT x, y FROM s WHERE NOT EXISTS (SELECT 1 FROM up WHERE up.a = s.x)
--> pair.a: s.x; pair.b: s.y

-- an alias on the target with no list
INSERT INTO pair AS p SELECT x, y FROM s ON CONFLICT (a) DO UPDATE SET b = p.b + excluded.b
--> pair.a: s.x; pair.b: s.y pair.b

-- fewer values than columns
INSERT INTO dim SELECT x FROM s
--> dim.id: s.x

-- a partition
CREATE TABLE t_2020 PARTITION OF t FOR VALUES FROM ('2020-01-01') TO ('2021-01-01'); ALTER TABLE t DETACH PARTITION t_2019
--reads

-- percent signs for the driver
INSERT INTO t (a, b) SELECT x %% 2, y FROM s WHERE z LIKE 'a%%' AND k IN %(keys)s AND d = %(day)s::date AND j = ANY(%s)
--> t.a: s.x; t.b: s.y

-- a loop over a query
DO $body$ DECLARE r record; BEGIN FOR r IN SELECT y FROM u LOOP INSERT INTO t (a, b) SELECT x, r.y FROM s; END LOOP; END $body$
--> t.a: s.x
--reads s u
--warns unknown-column

-- a loop's variable has a table's alias
DO $$ BEGIN FOR i IN 1..3 LOOP INSERT INTO t (a, b) SELECT x, i FROM s; END LOOP; END $$; INSERT INTO w (a) SELECT i FROM u
--> t.a: s.x; w.a: u.i
--warns unknown-column

-- an array slice and a cast are no parameters
CREATE TABLE t AS SELECT x[lo:hi] AS a, y::numeric(9, 2) AS b, (z).* FROM s
--> t.a: s.x s.lo s.hi; t.b: s.y
--warns unknown-columns

-- values with a join
UPDATE t SET a = v.n + s.x FROM (VALUES (1, 2)) AS v (k, n) JOIN s ON s.k = v.k WHERE t.k = v.k
--> t.a: s.x
--newest

-- a view as the server shows it
CREATE VIEW t AS SELECT o.id, (sum(o.total) FILTER (WHERE ((o.status)::text = ANY ((ARRAY['a'::character varying])::text[]))))::numeric(9,2) AS n
  FROM (orders o LEFT JOIN LATERAL ( SELECT c.id FROM customers c WHERE (c.name ~~* 'a%'::text) LIMIT 1) l ON (true)) GROUP BY o.id;
--> t.id: orders.id; t.n: orders.total orders.status

-- commands of psql
\set ON_ERROR_STOP on
\copy s (x) from 's.csv' csv header
INSERT INTO t (a) SELECT x FROM s;
\i more.sql
--> t.a: s.x
--writes s t
--warns unknown-location dynamic-sql

-- a parameter in place of a table
INSERT INTO t (a) SELECT x FROM %s
--reads
--warns unknown-table

-- a key of an object that the query builds
CREATE TABLE t AS SELECT j ->> 'a' AS a, j FROM (SELECT jsonb_build_object('a', x, 'b', y) AS j FROM s) z
--> t.a: s.x; t.j: s.x s.y

-- a row with no names is expanded
INSERT INTO pair SELECT (z).* FROM (SELECT ROW(x, y)::pair AS z FROM s) q
--warns unknown-columns

-- a function is called for what it does
SELECT etl.load_orders('2025-01-01')
--warns dynamic-sql

-- the server's own functions write nothing
SELECT pg_advisory_lock(1), setval('q', 1), now();
SELECT pg_catalog.set_config('search_path', 'mart', false);
INSERT INTO t (a) SELECT x FROM s
--> mart.t.a: mart.s.x

-- explain analyze runs the statement
EXPLAIN ANALYZE INSERT INTO t (a) SELECT x FROM s
--> t.a: s.x

-- a doubled percent sign with no spaces
INSERT INTO t (a) SELECT x%%size FROM s WHERE y = %s
--> t.a: s.x s.size

-- a unit that is a column
CREATE TABLE t AS SELECT date_trunc(grain, x) a, date_bin('1 hour', y, origin) b, date_trunc('month', day) FROM s
--> t.a: s.grain s.x; t.b: s.y s.origin; t.date_trunc: s.day

-- rarer operators
INSERT INTO t (a) SELECT x FROM s WHERE (j @? '$.a') AND p !~~* 'a' AND q !~~ 'a' AND ip <<= net AND r ^@ 'a'
--> t.a: s.x
--rows t: s.j s.p s.q s.ip s.net s.r
