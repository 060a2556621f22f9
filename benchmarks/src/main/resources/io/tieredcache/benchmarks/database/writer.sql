-- One transaction of a writer, for pgbench. It changes 100 hot rows and up to 2 cold ones.
\set block random(0, 99)
BEGIN;
UPDATE products SET price = price + 1 WHERE id BETWEEN :block * 100 AND :block * 100 + 99;
CALL change_cold_row();
CALL change_cold_row();
\sleep 5 ms
COMMIT;
