-- Imports data.csv, and then asks and changes what a shop might.
PRAGMA synchronous = OFF;
PRAGMA temp_store = MEMORY;

CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, item TEXT, count INTEGER, price REAL);
.import --csv data.csv orders
CREATE INDEX by_customer ON orders(customer, item);
CREATE TABLE customers(name TEXT PRIMARY KEY, spent REAL NOT NULL) WITHOUT ROWID;
INSERT INTO customers SELECT customer, count * price FROM orders WHERE true
  ON CONFLICT(name) DO UPDATE SET spent = spent + excluded.spent;
ANALYZE;

SELECT item, count(*), round(avg(price), 2) FROM orders GROUP BY item HAVING count(*) > 2
  ORDER BY 2 DESC, 1;
SELECT name, count(DISTINCT item) FROM customers JOIN orders ON customer = name
  WHERE spent > 2000 AND item LIKE '%a%' GROUP BY name ORDER BY name;
SELECT name, rank() OVER (ORDER BY spent DESC) FROM customers ORDER BY 2, 1 LIMIT 100;
SELECT json_group_array(upper(substr(item, 1, 3))) FROM orders
  WHERE item IN (SELECT name FROM customers WHERE spent < 300);

CREATE TABLE changes(id INTEGER, note TEXT);
CREATE TRIGGER log AFTER UPDATE ON orders BEGIN
  INSERT INTO changes VALUES (new.id, printf('%.2f to %.2f', old.price, new.price));
END;
BEGIN;
UPDATE orders SET price = price * 0.9 WHERE count > 6;
DELETE FROM orders WHERE price < 40;
COMMIT;
SELECT * FROM changes WHERE id NOT IN (SELECT id FROM orders) ORDER BY id;
PRAGMA integrity_check;
