-- Products below 10,000 are hot, and carry the load. Each of the 20,000 others is changed once at
-- most, so that no later change can cover up for an invalidation that was lost.
CREATE TABLE products (id bigint PRIMARY KEY, category bigint NOT NULL, price bigint NOT NULL);
ALTER TABLE products REPLICA IDENTITY FULL;
CREATE INDEX ON products (category);
INSERT INTO products SELECT n, n / 10, 1 FROM generate_series(0, 29999) n;

-- This table logs only the keys of old rows, and its deletes show the default as their customer.
CREATE TABLE orders (id bigint PRIMARY KEY, customer bigint NOT NULL DEFAULT 1, amount bigint);
INSERT INTO orders SELECT n, n % 100, n FROM generate_series(0, 999) n;

CREATE TABLE probes (id bigint PRIMARY KEY);
INSERT INTO probes VALUES (0);

CREATE SEQUENCE cold START 10000;
CREATE PROCEDURE change_cold_row() LANGUAGE plpgsql AS $$
DECLARE
  n bigint := nextval('cold');
BEGIN
  IF n >= 30000 THEN RETURN; END IF;
  CASE n % 5
    WHEN 0 THEN UPDATE products SET price = n WHERE id = n;
    WHEN 1 THEN UPDATE products SET category = 1000 + n * 7 % 2000 WHERE id = n;
    WHEN 2 THEN UPDATE products SET id = n + 20000 WHERE id = n;
    WHEN 3 THEN DELETE FROM products WHERE id = n;
    WHEN 4 THEN INSERT INTO products VALUES (n + 20000, n / 10, n);
  END CASE;
  CASE
    WHEN n = 12000 THEN TRUNCATE orders;
    WHEN n % 500 = 0 THEN DELETE FROM orders WHERE id = (SELECT min(id) FROM orders);
    WHEN n % 500 = 250 THEN UPDATE orders SET customer = n % 97 WHERE id = (SELECT max(id) FROM orders);
    WHEN n % 10 = 1 THEN INSERT INTO orders VALUES (n, n % 97, n);
    ELSE NULL;
  END CASE;
END $$;
