-- An application's own schema, with the records that its orders refer to.
CREATE TYPE purchase_state AS ENUM ('open', 'paid', 'shipped');
CREATE TABLE customer (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email text NOT NULL UNIQUE);
CREATE TABLE product (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, sku text NOT NULL UNIQUE);
CREATE TABLE purchase (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    number text NOT NULL UNIQUE,
    customer_id bigint NOT NULL REFERENCES customer,
    placed date NOT NULL,
    state purchase_state NOT NULL DEFAULT 'open',
    remark text
);
CREATE TABLE purchase_line (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    purchase_id bigint NOT NULL REFERENCES purchase ON DELETE CASCADE,
    line int NOT NULL,
    product_id bigint NOT NULL REFERENCES product,
    quantity int NOT NULL CHECK (quantity > 0),
    price numeric(10, 2) NOT NULL,
    UNIQUE (purchase_id, line)
);
CREATE INDEX ON purchase (customer_id);
CREATE INDEX ON purchase_line (product_id);

INSERT INTO customer (email) SELECT 'buyer' || n || '@shop.example' FROM generate_series(1, 20000) n;
INSERT INTO product (sku) SELECT 'SKU-' || n FROM generate_series(1, 5000) n;
