-- upsert
INSERT OR IGNORE INTO pair SELECT x, y FROM s WHERE true ON CONFLICT (a) DO UPDATE SET b = excluded.a
--> pair.a: s.x; pair.b: s.y s.x

-- json_each
CREATE TABLE t AS SELECT s.k, j.value FROM s, json_each(s.doc) j
--> t.k: s.k; t.value: s.doc
