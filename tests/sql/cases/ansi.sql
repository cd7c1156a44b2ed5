-- insert by position
INSERT INTO daily SELECT placed, sum(total) FROM orders WHERE status = 'paid' GROUP BY 1
--> daily.day: orders.placed; daily.amount: orders.total
--rows daily: orders.status orders.placed

-- names in the select do not decide
INSERT INTO pair SELECT x AS b, y AS a FROM s
--> pair.a: s.x; pair.b: s.y

-- an unknown target takes the names of the select, and says so
INSERT INTO t SELECT x AS a, y FROM s
--> t.a: s.x; t.y: s.y
--warns assumed-columns

-- too many values
INSERT INTO t (a) SELECT x, y FROM s
--reads s
--writes t
--warns column-count

-- a star over unknown columns
CREATE TABLE t AS SELECT * FROM s
--reads s
--writes t
--warns unknown-columns

-- columns beside an unknown star keep their ends
INSERT INTO t (a, b, c, d) SELECT x, s.*, y FROM s
--> t.a: s.x; t.d: s.y
--warns unknown-columns

-- a bare name between two unknown tables
CREATE TABLE t AS SELECT x, u.y FROM s JOIN u ON s.k = u.k
--> t.y: u.y
--warns ambiguous-column

-- a bare name that a known table lacks
CREATE TABLE t AS SELECT x, name FROM s JOIN customers c ON s.k = c.id
--> t.x: s.x; t.name: customers.name

-- a column that the schema lacks
CREATE TABLE t AS SELECT nope, id FROM customers
--> t.id: customers.id
--warns unknown-column

-- each output has its own columns
INSERT INTO t (a) SELECT x FROM s; INSERT INTO w (a) SELECT y FROM u
--> t.a: s.x; w.a: u.y

-- a cte that has a table's name
CREATE TABLE t AS WITH orders AS (SELECT total AS id FROM orders) SELECT id FROM orders
--> t.id: orders.total

-- a cte does not hide a qualified table
CREATE TABLE t AS WITH s AS (SELECT y AS x FROM u) SELECT x FROM raw.s
--> t.x: raw.s.x

-- a nested cte hides the outer one only inside
CREATE TABLE t AS WITH c AS (SELECT x FROM s)
SELECT c.x, d.x AS z FROM c, (WITH c AS (SELECT y AS x FROM u) SELECT x FROM c) d
--> t.x: s.x; t.z: u.y

-- a recursive cte whose columns rotate
CREATE TABLE t AS WITH RECURSIVE r (a, b, n) AS (SELECT x, y, 1 FROM s UNION ALL SELECT b, a, n + 1 FROM r) SELECT a, n FROM r
--> t.a: s.x s.y
--reads s

-- union by position, except only filters
CREATE TABLE t AS (SELECT x, y FROM s UNION SELECT y, x FROM u) EXCEPT SELECT p, q FROM w
--> t.x: s.x u.y; t.y: s.y u.x
--rows t: w.p w.q

-- a union of stars over unknown columns
CREATE TABLE t AS SELECT x FROM (SELECT * FROM s UNION ALL SELECT * FROM u) z
--> t.x: s.x
--warns unknown-columns

-- subqueries that only filter
CREATE TABLE t AS SELECT x FROM s WHERE s.k IN (SELECT u.k FROM u) AND EXISTS (SELECT * FROM w WHERE w.k = s.k)
--> t.x: s.x
--rows t: s.k u.k w.k
--reads s u w

-- a correlated value
CREATE TABLE t AS SELECT (SELECT max(total) + c.id FROM orders WHERE customer_id = c.id) AS m FROM customers c
--> t.m: orders.total customers.id

-- windows, named and inherited
CREATE TABLE t AS SELECT sum(x) OVER (w ORDER BY z) AS a, row_number() OVER w AS n FROM s WINDOW w AS (PARTITION BY y)
--> t.a: s.x s.y s.z; t.n: s.y

-- counts
CREATE TABLE t AS SELECT count(*) AS a, count(DISTINCT x) AS b, count(*) FILTER (WHERE y > 0) AS c, count(1) AS d FROM s
--> t.b: s.x; t.c: s.y

-- using puts the shared column first
INSERT INTO t (a, b, c, d, e) SELECT * FROM dim FULL JOIN customers USING (id)
--> t.a: dim.id customers.id; t.b: dim.name; t.c: dim.email; t.d: customers.name; t.e: customers.email

-- derived table with a column list
CREATE TABLE t AS SELECT q FROM (SELECT x, y FROM s) AS d (p, q)
--> t.q: s.y

-- values joined to a table
CREATE TABLE t AS SELECT v.label, s.x FROM (VALUES (1, 'a')) v (k, label) JOIN s ON s.k = v.k
--> t.x: s.x

-- an alias is not a column of its own list
CREATE TABLE t AS SELECT x AS y, y AS x FROM s
--> t.y: s.x; t.x: s.y

-- merge
MERGE INTO dim d USING (SELECT k, upper(n) AS n FROM s) x ON d.id = x.k
WHEN MATCHED AND x.n IS NULL THEN DELETE
WHEN MATCHED THEN UPDATE SET name = x.n
WHEN NOT MATCHED THEN INSERT VALUES (x.k, x.n, NULL)
--> dim.name: s.n; dim.id: s.k
--reads s

-- merge with bare names between unknown tables
MERGE INTO t USING s ON t.k = s.k WHEN NOT MATCHED THEN INSERT (a, b) VALUES (x, y)
--> t.a: s.x; t.b: s.y

-- delete
DELETE FROM t WHERE t.k IN (SELECT s.k FROM s)
--reads s
--writes t

-- a staging table that is dropped
CREATE TABLE stage AS SELECT x AS a FROM s; INSERT INTO t (b) SELECT a FROM stage; DROP TABLE stage
--> t.b: s.x
--reads s
--writes t

-- a temporary table made twice
CREATE TEMP TABLE z AS SELECT x AS a FROM s; INSERT INTO t (a) SELECT a FROM z; DROP TABLE z;
CREATE TEMP TABLE z AS SELECT y AS a FROM u; INSERT INTO w (a) SELECT a FROM z
--> t.a: s.x; w.a: u.y

-- a stored table read before it is filled and dropped
CREATE TABLE stage (a int); INSERT INTO stage SELECT x FROM s; INSERT INTO t (a) SELECT a FROM stage;
TRUNCATE TABLE stage; INSERT INTO stage SELECT y FROM u; INSERT INTO w (a) SELECT a FROM stage; DROP TABLE stage
--> t.a: s.x; w.a: u.y

-- a temporary table that is emptied by delete
CREATE TEMP TABLE z AS SELECT x AS a FROM s; DELETE FROM z; INSERT INTO z SELECT y FROM u; INSERT INTO t (a) SELECT a FROM z
--> t.a: u.y

-- a temporary table whose column is overwritten
CREATE TEMP TABLE z AS SELECT x AS a, y AS b FROM s; UPDATE z SET a = b; INSERT INTO t (a) SELECT a FROM z
--> t.a: s.y

-- a copy of the shape only
CREATE TEMP TABLE z AS SELECT * FROM pair WHERE 1 = 0; INSERT INTO z SELECT x, y FROM s; INSERT INTO t (a) SELECT a FROM z
--> t.a: s.x

-- build, then swap by renaming
CREATE TABLE t_new AS SELECT x FROM s; ALTER TABLE t RENAME TO t_old; ALTER TABLE t_new RENAME TO t; DROP TABLE t_old
--> t.x: s.x
--reads s
--writes t

-- rollback
BEGIN; INSERT INTO t (a) SELECT x FROM s; ROLLBACK; INSERT INTO w (a) SELECT y FROM u
--> w.a: u.y
--writes w

-- one bad statement
INSERT INTO t (a) SELECT x FROM s; SELEC oops FROM; INSERT INTO w (a) SELECT y FROM u
--> t.a: s.x; w.a: u.y
--warns not-parsed

-- bind parameters
INSERT INTO t (a, b, c, d, e) SELECT x, %(day)s, %s, ?, :name FROM s WHERE y LIKE '%s%' AND z = $1
--> t.a: s.x

-- templates
INSERT INTO t (a, b) SELECT x, '{{ ds }}' FROM s WHERE d = '{{ ds }}'; INSERT INTO {{ params.t }} (a) SELECT y FROM u
--> t.a: s.x
--writes t
--warns unknown-table

-- comments and strings are not code
INSERT INTO t (a, b) /* FROM u; */ SELECT x, 'y; DROP TABLE t' -- , z
FROM s
--> t.a: s.x

-- words that are no columns
CREATE TABLE t AS SELECT CURRENT_DATE AS a, EXTRACT(YEAR FROM x) AS b, INTERVAL '1' DAY + y AS c, TRIM(BOTH ' ' FROM z) AS d,
  CURRENT_USER AS e, NULL AS f, DATE '2020-01-01' AS g, SUBSTRING(x FROM 1 FOR n) AS h FROM s
--> t.b: s.x; t.c: s.y; t.d: s.z; t.h: s.x s.n

-- grouping sets
CREATE TABLE t AS SELECT x, grouping(y) AS g, sum(z) AS n FROM s GROUP BY GROUPING SETS ((x), (x, y)) HAVING min(k) > 0
--> t.x: s.x; t.g: s.y; t.n: s.z
--rows t: s.x s.y s.k

-- joins in brackets
CREATE TABLE t AS SELECT s.x, u.y, w.z FROM (s JOIN (u LEFT JOIN w ON u.k = w.k) ON s.k = u.k)
--> t.x: s.x; t.y: u.y; t.z: w.z

-- tables of one name in two schemas
CREATE TABLE t AS SELECT a.s.x, b.s.y FROM a.s, b.s
--> t.x: a.s.x; t.y: b.s.y

-- an alias that is another table's name
CREATE TABLE t AS SELECT s.x, u.y FROM s AS u, u AS s
--> t.x: u.x; t.y: s.y

-- a query alone reads
SELECT x FROM s JOIN u USING (k)
--reads s u
--writes

-- backticks with no dialect
INSERT INTO `t` (`a`) SELECT `x` FROM `s`
--> t.a: s.x

-- no from clause
INSERT INTO t (a, b) VALUES ((SELECT max(x) FROM s), 1), (2, (SELECT min(y) FROM u))
--> t.a: s.x; t.b: u.y

-- a table function that hides its tables
CREATE TABLE t AS SELECT f.x FROM some_function(1) f
--warns unknown-table

-- explain writes nothing
EXPLAIN INSERT INTO t (a) SELECT x FROM s
--writes

-- an unused cte is no source of columns
CREATE TABLE t AS WITH c AS (SELECT y FROM u WHERE z > 0) SELECT x FROM s
--> t.x: s.x
--rows

-- a subquery's bare name between unknown tables
UPDATE t SET a = (SELECT max(x) FROM s WHERE s.k = t.k)
--> t.a: s.x

-- a known outer column in a subquery over unknown columns
CREATE TABLE t AS SELECT (SELECT max(s.x) + total FROM s) AS m FROM orders
--> t.m: s.x
--warns ambiguous-column

-- exists as a value
CREATE TABLE t AS SELECT CASE WHEN EXISTS (SELECT 1 FROM u WHERE u.k = s.k) THEN s.x END AS a FROM s
--> t.a: s.x
--reads s u

-- insert overwrite
INSERT OVERWRITE TABLE t (a) SELECT x FROM s; INSERT OVERWRITE w (a) SELECT y FROM u
--> t.a: s.x; w.a: u.y

-- a chain of stored tables
CREATE TABLE t AS SELECT x AS a FROM s; CREATE VIEW w AS SELECT * FROM t
--> t.a: s.x; w.a: t.a
--reads s t

-- a table that is made twice
CREATE TABLE t AS SELECT x AS a FROM s; CREATE OR REPLACE TABLE t AS SELECT a + 1 AS b FROM t
--> t.b: s.x

-- a chain of dropped tables
CREATE TABLE p AS SELECT * FROM s WHERE k > 0; CREATE TABLE q AS SELECT * FROM p; DROP TABLE p; CREATE TABLE t AS SELECT x FROM q; DROP TABLE q
--> t.x: s.x
--rows t: s.k
--reads s

-- subqueries in a case
INSERT INTO t (a) SELECT CASE WHEN (SELECT avg(x) FROM s WHERE k = 1) > 0 THEN (SELECT avg(y) FROM s) ELSE -1 END FROM u
--> t.a: s.x s.y

-- update of its own columns
UPDATE t SET a = b, b = a + 1
--> t.a: t.b; t.b: t.a
--reads

-- update with a cte
WITH c AS (SELECT k, sum(x) AS n FROM s GROUP BY k) UPDATE t SET a = c.n FROM c WHERE c.k = t.k
--> t.a: s.x
--reads s

-- merge from a cte, with qualified targets
WITH c AS (SELECT k, x FROM s) MERGE INTO t USING c ON t.k = c.k
WHEN MATCHED THEN UPDATE SET t.a = c.x + t.a WHEN NOT MATCHED THEN INSERT (t.k, t.a) VALUES (c.k, c.x)
--> t.a: s.x t.a; t.k: s.k

-- merge from a union with a column list
MERGE INTO t USING (SELECT x FROM s UNION ALL SELECT y FROM u) AS v (n) ON t.k = v.n WHEN NOT MATCHED THEN INSERT (a) VALUES (v.n)
--> t.a: s.x u.y

-- merge from a table in brackets
MERGE INTO t USING (s) ON t.k = s.k WHEN MATCHED THEN UPDATE SET a = s.x
--> t.a: s.x

-- a query in brackets with its own cte
INSERT INTO t (a) (WITH c (n) AS (SELECT x FROM s) (SELECT n FROM c) UNION ALL (SELECT y FROM u) ORDER BY 1)
--> t.a: s.x u.y

-- a subquery with no alias
CREATE TABLE t AS SELECT a FROM ((SELECT x AS a FROM s))
--> t.a: s.x

-- a join in brackets with an alias
CREATE TABLE t AS SELECT j.name, j.total FROM (customers c JOIN orders o ON c.id = o.customer_id) j
--> t.name: customers.name; t.total: orders.total

-- subqueries joined in brackets
CREATE TABLE t AS SELECT p.x, q.y FROM ((SELECT x FROM s) p JOIN (SELECT y FROM u) q ON p.x = q.y)
--> t.x: s.x; t.y: u.y

-- two subqueries with one alias at two depths
CREATE TABLE t AS SELECT z.x FROM (SELECT z.y AS x FROM (SELECT k AS y FROM s) z) z
--> t.x: s.k

-- natural join
INSERT INTO t (a, b, c) SELECT * FROM customers NATURAL RIGHT JOIN dim
--> t.a: dim.id; t.b: dim.name; t.c: dim.email

-- using through three tables
CREATE TABLE t AS SELECT k FROM s JOIN u USING (k) LEFT JOIN w USING (k)
--> t.k: s.k

-- a later join names a using column of the first
CREATE TABLE t AS SELECT u.y FROM s JOIN u ON s.j = u.j JOIN w USING (k)
--> t.y: u.y
--warns ambiguous-column

-- a self join has one table
CREATE TABLE t AS SELECT p.x, q.x AS y FROM s p JOIN s q ON p.k = q.j
--> t.x: s.x; t.y: s.x

-- an expression with no name
CREATE TABLE t AS SELECT x + 1, y FROM s
--> t.y: s.y
--warns unnamed-column

-- two columns of one name
INSERT INTO t (a, b) SELECT * FROM (SELECT s.x, u.x FROM s, u) z
--> t.a: s.x; t.b: u.x

-- a star beside a column of the same name
CREATE TABLE t AS SELECT z.y FROM (SELECT *, x AS y FROM s) z
--> t.y: s.x

-- stars of two unknown tables
CREATE TABLE t AS SELECT z.y FROM (SELECT * FROM s, u) z
--warns ambiguous-column

-- a null in a union
CREATE TABLE t AS SELECT NULL AS a, x AS b FROM s UNION ALL SELECT y, 0 FROM u
--> t.a: u.y; t.b: s.x

-- intersect
CREATE TABLE t AS SELECT x FROM s INTERSECT SELECT y FROM u
--> t.x: s.x u.y

-- a cte with a later cte's name reads the table
CREATE TABLE t AS WITH p AS (SELECT x FROM q), q AS (SELECT y AS x FROM u) SELECT x FROM p
--> t.x: q.x

-- a cte with the target's name
WITH t AS (SELECT x FROM s) INSERT INTO t (a) SELECT x FROM t
--> t.a: s.x

-- a cte ends with its statement
INSERT INTO t (a) WITH c AS (SELECT x FROM s) SELECT x FROM c; INSERT INTO w (a) SELECT x FROM c
--> t.a: s.x; w.a: c.x

-- columns that are keywords
CREATE TABLE t AS SELECT date, year, value, key, comment, "order", count, first FROM s
--> t.date: s.date; t.year: s.year; t.value: s.value; t.key: s.key; t.comment: s.comment; t.order: s.order; t.count: s.count; t.first: s.first

-- a column called day in a date function
CREATE TABLE t AS SELECT dateadd(day, 1, day) AS a, datediff(month, x, year) AS b, date_trunc('month', day) AS c FROM s
--> t.a: s.day; t.b: s.x s.year; t.c: s.day

-- the difference of two dates
CREATE TABLE t AS SELECT datediff(x, y) AS a, date_add(x, n) AS b, date_diff('day', x, y) AS c, timestampdiff(day, x, y) AS d, date_part(year, x) AS e FROM s
--> t.a: s.x s.y; t.b: s.x s.n; t.c: s.x s.y; t.d: s.x s.y; t.e: s.x

-- truncation with the unit last
CREATE TABLE t AS SELECT date_trunc(x, month) AS a, trunc(y, 'MM') AS b FROM s
--> t.a: s.x; t.b: s.y

-- a view that is altered
ALTER VIEW t AS SELECT x FROM s
--> t.x: s.x

-- a comparison with a subquery as a value
CREATE TABLE t AS SELECT x IN (SELECT u.y FROM u) AS a, x > ALL (SELECT w.z FROM w) AS b FROM s
--> t.a: s.x u.y; t.b: s.x w.z

-- a savepoint
BEGIN; INSERT INTO t (a) SELECT x FROM s; SAVEPOINT p; INSERT INTO t (b) SELECT y FROM u; ROLLBACK TO SAVEPOINT p; COMMIT
--> t.a: s.x

-- a temporary table hides a stored one until it is dropped
CREATE TEMP TABLE pair AS SELECT x AS a FROM s; INSERT INTO t (a) SELECT a FROM pair; DROP TABLE pair; INSERT INTO w (a) SELECT a FROM pair
--> t.a: s.x; w.a: pair.a

-- a temporary table gains a column
CREATE TEMP TABLE z AS SELECT k FROM s; ALTER TABLE z ADD COLUMN n int; UPDATE z SET n = u.y FROM u WHERE u.k = z.k; INSERT INTO pair SELECT * FROM z
--> pair.a: s.k; pair.b: u.y

-- a temporary copy of unknown columns is changed
CREATE TEMP TABLE z AS SELECT * FROM s; UPDATE z SET x = u.y FROM u WHERE u.k = z.k; INSERT INTO t (a, b) SELECT x, j FROM z
--> t.a: s.x u.y; t.b: s.j

-- a temporary table that may exist
CREATE TEMP TABLE z AS SELECT x AS a FROM s; CREATE TEMP TABLE IF NOT EXISTS z AS SELECT y AS a FROM u; INSERT INTO t (a) SELECT a FROM z
--> t.a: s.x

-- a column that is renamed
CREATE TABLE t AS SELECT x, y FROM s; ALTER TABLE t RENAME COLUMN x TO a; ALTER TABLE t DROP COLUMN y
--> t.a: s.x

-- a stored table that is filled and then dropped
INSERT INTO t (a) SELECT x FROM s; DROP TABLE u
--> t.a: s.x
--writes t

-- a template inside a column list
INSERT INTO t (a, b) SELECT {{ params.columns }}, y FROM s
--> t.b: s.y
--warns unknown-column

-- a template as a whole clause
INSERT INTO t (a) SELECT x FROM s {{ params.filter }}
--> t.a: s.x

-- a template that adds a condition
INSERT INTO t (a) SELECT x FROM s WHERE k > 0 {{ params.more }}
--reads s
--writes t
--warns not-parsed

-- a statement that is not understood still names its target
INSERT INTO t (a) SELECT x FROM s JOIN u ON s.k = u.k WHERE x ~~~ ~ BETWIXT 1 AND
--reads s u
--writes t
--warns not-parsed

-- a temporary table that is changed by a statement that is not understood
CREATE TEMP TABLE z AS SELECT x AS a FROM s; INSERT INTO z SELECT BETWIXT 1 AND 2 2; INSERT INTO t (a) SELECT a FROM z
--> t.a: s.x
--warns not-parsed

-- minus
INSERT INTO t (a) SELECT x FROM s MINUS SELECT p FROM u
--> t.a: s.x
--rows t: u.p

-- values with no list, into a table that is not known
MERGE INTO t USING s ON t.k = s.k WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.v)
--warns unknown-columns

-- a subquery's value of several bare names may use the outer row
INSERT INTO t (a, b) SELECT (SELECT max(p) + x FROM u), (SELECT sum(p * q) FROM u) FROM s
--> t.b: u.p u.q
--warns ambiguous-column

-- a numbered parameter
INSERT INTO t (a, b) SELECT x, $1 FROM s
--> t.a: s.x
