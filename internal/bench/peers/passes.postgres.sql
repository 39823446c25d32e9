-- Siebel's method: stage the file, then sweep the interface table once for each step.
SET work_mem = '256MB';
SET jit = off;
SET enable_nestloop = off;

CREATE TABLE staged (
    party_uid text, name text, loc text, accnt_bu text, main_ph_num text, url text, cust_stat_cd text,
    addr_name text, addr text, city text, zipcode text, country text, postn_name text, postn_divn text, postn_loc text,
    line integer GENERATED ALWAYS AS IDENTITY (START 268435456) PRIMARY KEY,
    status text NOT NULL DEFAULT 'FOR_IMPORT',
    bu_id text, position_id text, account_id text, address_id text, seen_id text, team_id text,
    new_account boolean, new_address boolean, new_seen boolean, new_team boolean, is_first boolean
);
\copy staged (party_uid, name, loc, accnt_bu, main_ph_num, url, cust_stat_cd, addr_name, addr, city, zipcode, country, postn_name, postn_divn, postn_loc) FROM '{file}' (FORMAT csv, HEADER)
ANALYZE staged;

-- Claim the batch.
UPDATE staged SET status = 'IN_PROGRESS';

-- Resolve each reference.
UPDATE staged s SET bu_id = bu.row_id FROM s_bu bu WHERE bu.name = s.accnt_bu;
UPDATE staged s SET position_id = post.row_id
FROM s_postn post JOIN s_org_ext division ON division.row_id = post.ou_id
WHERE post.name = s.postn_name AND division.name = s.postn_divn AND division.loc = s.postn_loc;

-- For each base table, find the rows that exist, and then number the others.
UPDATE staged s SET account_id = party.row_id
FROM s_party party WHERE party.party_uid = s.party_uid AND party.party_type_cd = 'Organization';
UPDATE staged SET account_id = '{prefix}' || to_hex(line), new_account = true WHERE account_id IS NULL;
ANALYZE staged (account_id, bu_id, position_id, new_account);

UPDATE staged s SET address_id = address.row_id
FROM s_addr_org address WHERE address.ou_id = s.account_id AND address.addr_name = s.addr_name;
UPDATE staged SET address_id = '{prefix}' || to_hex(line), new_address = true WHERE address_id IS NULL;

UPDATE staged s SET seen_id = seen.row_id
FROM s_org_bu seen WHERE seen.org_id = s.account_id AND seen.bu_id = s.bu_id;
UPDATE staged SET seen_id = '{prefix}' || to_hex(line), new_seen = true WHERE seen_id IS NULL;

UPDATE staged s SET team_id = team.row_id
FROM s_accnt_postn team WHERE team.ou_ext_id = s.account_id AND team.position_id = s.position_id;
UPDATE staged SET team_id = '{prefix}' || to_hex(line), new_team = true WHERE team_id IS NULL;

-- Of the rows that share a key, the first counts.
UPDATE staged SET is_first = true WHERE line IN (SELECT min(line) FROM staged GROUP BY party_uid);
ANALYZE staged (address_id, is_first);

-- Update, then insert.
UPDATE s_org_ext account
SET (main_ph_num, url, cust_stat_cd) = (s.main_ph_num, s.url, s.cust_stat_cd),
    modification_num = modification_num + 1, last_upd = now() AT TIME ZONE 'UTC'
FROM staged s WHERE account.row_id = s.account_id AND is_first AND new_account IS NULL
    AND (account.main_ph_num, account.url, account.cust_stat_cd) IS DISTINCT FROM (s.main_ph_num, s.url, s.cust_stat_cd);

UPDATE s_addr_org address
SET (addr, city, zipcode, country) = (s.addr, s.city, s.zipcode, s.country),
    modification_num = modification_num + 1, last_upd = now() AT TIME ZONE 'UTC'
FROM staged s WHERE address.row_id = s.address_id AND new_address IS NULL
    AND (address.addr, address.city, address.zipcode, address.country) IS DISTINCT FROM (s.addr, s.city, s.zipcode, s.country);

INSERT INTO s_party (row_id, party_uid, party_type_cd)
SELECT account_id, party_uid, 'Organization' FROM staged WHERE new_account AND is_first;
INSERT INTO s_org_ext (row_id, par_row_id, name, loc, bu_id, main_ph_num, url, cust_stat_cd)
SELECT account_id, account_id, name, loc, bu_id, main_ph_num, url, cust_stat_cd FROM staged WHERE new_account AND is_first;
INSERT INTO s_addr_org (row_id, ou_id, addr_name, addr, city, zipcode, country)
SELECT address_id, account_id, addr_name, addr, city, zipcode, country FROM staged WHERE new_address;
INSERT INTO s_org_bu (row_id, org_id, bu_id) SELECT seen_id, account_id, bu_id FROM staged WHERE new_seen;
INSERT INTO s_accnt_postn (row_id, ou_ext_id, position_id) SELECT team_id, account_id, position_id FROM staged WHERE new_team;

-- Choose the primaries, and record the outcome.
UPDATE s_org_ext account SET pr_addr_id = s.address_id, pr_postn_id = s.position_id
FROM staged s WHERE account.row_id = s.account_id AND account.pr_addr_id IS NULL;
UPDATE staged SET status = 'IMPORTED';
