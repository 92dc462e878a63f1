/** Statements whose look misleads. Each `change` alters its statement's result. */
export const TRICK_SCHEMA = `CREATE TABLE a (id int PRIMARY KEY, k int, t text, v int, lexeme text, doc tsvector DEFAULT 'cat');
CREATE TABLE b (id int PRIMARY KEY, a_id int, v int);
CREATE INDEX ON a (t);
CREATE INDEX ON a (lexeme);
CREATE INDEX ON b (a_id);
INSERT INTO a (id, v) VALUES (1, 1), (2, 1);
INSERT INTO b VALUES (1, 1, 1)`

const another = "INSERT INTO a (id) SELECT max(id) + 1 FROM a"
const ifExists = (query) => ({ text: `SELECT id FROM a WHERE EXISTS (${query}) ORDER BY 1`, change: another })

export const TRICKS = [
  {
    text: "SELECT b.id FROM a JOIN b ON ((a.k, a.v), 1) = ((b.a_id, b.v), 1) WHERE a.id = 1",
    change: "INSERT INTO b VALUES (2, NULL, 1)",
  },
  ifExists("SELECT 1 FROM b WHERE a.id = 1 WINDOW w AS (ORDER BY count(*))"),
  ifExists("SELECT s.count FROM (SELECT true) s WHERE a.id = 1"),
  ifExists("SELECT FROM (SELECT t.*::text FROM b t) s WHERE t = '(1,1,1)'"),
  ifExists("SELECT FROM unnest(doc) u WHERE lexeme = 'cat'"),
  {
    text: "SELECT id FROM a WHERE t = nullif('007', $1)::text",
    params: [5],
    change: "UPDATE a SET t = '7' WHERE id = 2",
  },
  {
    text: "WITH m AS MATERIALIZED (SELECT id, 100 / v AS r FROM a) SELECT r FROM m WHERE id = 1",
    change: "UPDATE a SET v = 0 WHERE id = 2",
  },
]
