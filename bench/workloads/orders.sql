-- Inserts, indexes and groups rows.
CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000)
INSERT INTO orders SELECT i, printf('customer-%d', i * 7919 % 5003), i % 97 FROM n;
CREATE INDEX by_customer ON orders(customer);
SELECT count(*), sum(total), max(name)
FROM (SELECT upper(customer) AS name, sum(amount) AS total FROM orders GROUP BY 1);
