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
--strict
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

-- a function's parameters are no columns
CREATE FUNCTION m.fill(since date, batch int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN INSERT INTO t (a, b) SELECT sum(x), batch FROM s WHERE seen >= since; END; $$
--> t.a: s.x
--rows t: s.seen

-- a parameter that is given a table's value
CREATE FUNCTION f(v int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t (a) VALUES (v); END $$;
SELECT f(x) FROM s
--strict
--reads s
--writes t
--warns unknown-column

-- a variable that is set twice
DO $$ DECLARE v int := 0; BEGIN SELECT max(y), 1 INTO STRICT v, w FROM u; INSERT INTO t (a, b) SELECT x, v FROM s; END $$
--> t.a: s.x
--reads s u
--warns unknown-column

-- every place of a query in a block
DO $$ <<top>> DECLARE c CURSOR (k int) FOR SELECT k FROM s1; r record; n int := (SELECT 1 FROM s2);
BEGIN PERFORM 1 FROM s3; IF CASE WHEN n > 0 THEN true END THEN REFRESH MATERIALIZED VIEW v; ELSE PERFORM 1 FROM s4; END IF;
OPEN d FOR SELECT 1 FROM s5; RETURN QUERY SELECT 1 FROM s6; RAISE NOTICE '%', (SELECT 1 FROM s7); r.a = (SELECT 1 FROM s8);
<<inner>> FOR r IN EXECUTE 'SELECT 1 FROM s9' LOOP DELETE FROM t RETURNING a INTO n; END LOOP;
EXCEPTION WHEN others THEN TRUNCATE w; END $$
--reads s1 s2 s3 s4 s5 s6 s7 s8 s9
--writes t v w
--warns unknown-table

-- a cursor outside a block
DECLARE c NO SCROLL CURSOR WITH HOLD FOR SELECT y FROM u; FETCH 10 FROM c; TRUNCATE w; CLOSE c
--reads u
--writes w

-- sql that is built from a table's value
DO $$ DECLARE n text; BEGIN SELECT name INTO n FROM s; EXECUTE 'TRUNCATE ' || quote_ident(n); END $$
--reads s
--writes
--warns dynamic-sql unknown-table

-- a body in another language
CREATE FUNCTION f() RETURNS void LANGUAGE plpython3u AS $$ plpy.execute("TRUNCATE t") $$; SELECT f()
--writes
--warns dynamic-sql

-- a standard body ends where its block does
CREATE PROCEDURE p() BEGIN ATOMIC DELETE FROM w; SELECT CASE WHEN true THEN 1 END; END; TRUNCATE t
--strict
--writes t

-- an unknown function inside an expression
INSERT INTO t (a, b) SELECT util.rate(x), public.st_area(y) FROM s
--> t.a: s.x; t.b: s.y
--warns dynamic-sql

-- built-in functions are no routines
SELECT age(now()), array_length(ARRAY[1], 1), gen_random_uuid(), version(), hashtext('a'), pg_catalog.lower('A');
SELECT * FROM pg_ls_dir('.'); SELECT x::public.geometry(Point) FROM s
--reads s

-- a partition is its table
CREATE TABLE t_24 PARTITION OF t FOR VALUES IN (24); INSERT INTO t_24 (a) SELECT x FROM s;
ALTER TABLE pair ATTACH PARTITION spare DEFAULT
--> t.a: s.x; pair.a: spare.a; pair.b: spare.b
--writes t pair

-- system tables are no datasets
INSERT INTO t (a, b) SELECT c.relname, e.x FROM pg_class c, pg_events e, information_schema.columns, pg_catalog.pg_am
--> t.b: pg_events.x
--reads pg_events

-- the search path goes back
SET search_path TO a; TRUNCATE t1; SET search_path TO DEFAULT; TRUNCATE t2; SET search_path = b; RESET search_path; TRUNCATE t3;
SET search_path = c; BEGIN; SET LOCAL search_path TO d; TRUNCATE t4; COMMIT; TRUNCATE t5
--writes a.t1 t2 t3 d.t4 c.t5

-- explain with options
EXPLAIN (ANALYZE, BUFFERS) DELETE FROM t; EXPLAIN (ANALYZE false) DELETE FROM u
--writes t

-- a rule is not skipped in silence
CREATE RULE r AS ON INSERT TO s DO ALSO INSERT INTO t VALUES (NEW.x); CREATE POLICY p ON s FOR SELECT USING (true)
--warns unknown-table

-- an insert with no list is not guessed
INSERT INTO t SELECT x FROM s
--plain
--writes t
--warns unknown-columns

-- nor is the table of a bare name in a subquery
INSERT INTO t (a, b, c) SELECT (SELECT max(y) FROM u), (SELECT max(total) FROM orders), (SELECT max(u.z) FROM u) FROM s
--plain
--> t.b: orders.total; t.c: u.z
--warns ambiguous-column

-- renames in a materialized view, and of what is no data
CREATE MATERIALIZED VIEW v AS SELECT x, y FROM s; ALTER MATERIALIZED VIEW IF EXISTS v RENAME COLUMN x TO a;
ALTER TABLE v RENAME y TO b; ALTER MATERIALIZED VIEW v RENAME TO t; ALTER TABLE t RENAME CONSTRAINT c TO d;
ALTER INDEX IF EXISTS i RENAME TO j; ALTER SEQUENCE q RENAME TO r
--> t.a: s.x; t.b: s.y
--writes t

-- a function is called for each row
SELECT rebuild(day) FROM s
--reads s
--warns dynamic-sql

-- a function is called inside another
SELECT coalesce(rebuild(), 0)::text
--warns dynamic-sql

-- a year names a partition
CREATE FUNCTION part(y int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
EXECUTE 'CREATE TABLE ' || quote_ident('t_' || y::text) || ' PARTITION OF t DEFAULT'; END $$; SELECT part('2025'::int)
--strict
--writes t

-- a function that is not known may read any table
INSERT INTO t (a) SELECT lookup_rate(x) FROM s
--> t.a: s.x
--warns dynamic-sql

-- a CTE is no call, and a built-in function is not the user's
CREATE FUNCTION m.c(n int) RETURNS void AS 'TRUNCATE m.a' LANGUAGE sql;
CREATE FUNCTION m.round(n int) RETURNS void AS 'TRUNCATE m.a' LANGUAGE sql;
WITH b AS (SELECT 1), c(x) AS (SELECT round(y, 2) FROM s) SELECT x FROM c
--strict
--writes

-- only types tell a user's function from the built-in one of its name
CREATE FUNCTION m.log(what text) RETURNS void AS 'TRUNCATE m.a' LANGUAGE sql; SELECT log(x) FROM s
--strict
--writes
--warns dynamic-sql

-- a call that fits no definition is of another overload
CREATE FUNCTION m.f(n int) RETURNS void AS 'TRUNCATE m.a' LANGUAGE sql; SELECT m.f(1, 2)
--strict
--writes
--warns dynamic-sql

-- a parameter's number is no part of a name
CREATE FUNCTION m.f(text) RETURNS void AS $$ BEGIN EXECUTE 'TRUNCATE m.t_' || $1; END $$ LANGUAGE plpgsql; SELECT m.f(user)
--strict
--writes
--warns dynamic-sql unknown-table

-- a search path that only a run can tell
SET search_path = a; SELECT set_config('search_path', current_setting('app.schema'), false); TRUNCATE t
--writes
--warns unknown-table

-- a handler's variables are no columns
DO $$ BEGIN NULL; EXCEPTION WHEN others THEN INSERT INTO t (a, b) SELECT x, SQLERRM FROM s; END $$
--> t.a: s.x
--warns unknown-column

-- a system table is no output
UPDATE pg_catalog.pg_index SET indisvalid = false
--writes

-- a child extends its parent
CREATE TABLE t_1 (CHECK (a = 1)) INHERITS (t); CREATE TABLE u_1 (CHECK (d > DATE ${day})) INHERITS (u)
--writes t t_1 u u_1

-- an array is one argument, and a list of columns makes no CTE
CREATE FUNCTION m.f(a text[], t text) RETURNS SETOF record AS $$ BEGIN EXECUTE 'TRUNCATE m.' || t; END $$ LANGUAGE plpgsql;
SELECT * FROM s, m.f(ARRAY['a', 'b'], 't') AS (x int)
--strict
--writes m.t

-- a rollback undoes a search path
SET search_path = a; BEGIN; SET search_path = b; ROLLBACK; TRUNCATE t
--writes a.t

-- a table that is dropped on commit hides the stored one only until then
BEGIN; CREATE TEMP TABLE pair ON COMMIT DROP AS SELECT id AS a FROM orders; INSERT INTO t (x) SELECT a FROM pair;
COMMIT; INSERT INTO u (x) SELECT a FROM pair
--> t.x: orders.id; u.x: pair.a
--reads orders pair
