-- The fastest load that we can write by hand while the application's constraints stay in force.
-- It keeps no row status and no undo. One MERGE a table, on hash joins, inserts and updates;
-- unlike ON CONFLICT it pays for no speculative insert.
BEGIN;
SET LOCAL temp_buffers = '512MB';
SET LOCAL work_mem = '256MB';
SET LOCAL jit = off;

CREATE TEMP TABLE staged_purchase (number text, email text, placed date, state purchase_state, remark text);
CREATE TEMP TABLE staged_line (number text, line int, sku text, quantity int, price numeric(10, 2));
\copy staged_purchase FROM 'purchases.csv' (FORMAT csv, HEADER)
\copy staged_line FROM 'lines.csv' (FORMAT csv, HEADER)
ANALYZE staged_purchase (number, email), staged_line (number, sku);

MERGE INTO purchase p
USING (SELECT s.*, c.id AS customer_id FROM staged_purchase s LEFT JOIN customer c USING (email)) s ON p.number = s.number
WHEN MATCHED AND (p.customer_id, p.placed, p.state, p.remark) IS DISTINCT FROM (s.customer_id, s.placed, s.state, s.remark) THEN
    UPDATE SET customer_id = s.customer_id, placed = s.placed, state = s.state, remark = s.remark
WHEN NOT MATCHED THEN
    INSERT (number, customer_id, placed, state, remark) VALUES (s.number, s.customer_id, s.placed, s.state, s.remark);
ANALYZE purchase (number);

MERGE INTO purchase_line l
USING (
    SELECT s.*, p.id AS purchase_id, product.id AS product_id
    FROM staged_line s LEFT JOIN purchase p USING (number) LEFT JOIN product USING (sku)
) s ON (l.purchase_id, l.line) = (s.purchase_id, s.line)
WHEN MATCHED AND (l.product_id, l.quantity, l.price) IS DISTINCT FROM (s.product_id, s.quantity, s.price) THEN
    UPDATE SET product_id = s.product_id, quantity = s.quantity, price = s.price
WHEN NOT MATCHED THEN
    INSERT (purchase_id, line, product_id, quantity, price) VALUES (s.purchase_id, s.line, s.product_id, s.quantity, s.price);
COMMIT;
