-- hand.postgres.sql, for SQLite's own shell.
PRAGMA cache_size = -262144;
PRAGMA temp_store = memory;
BEGIN;

CREATE TEMP TABLE staged (
    party_uid text, name text, loc text, accnt_bu text, main_ph_num text, url text, cust_stat_cd text,
    addr_name text, addr text, city text, zipcode text, country text, postn_name text, postn_divn text, postn_loc text
);
.import --csv --skip 1 --schema temp {file} staged

CREATE TEMP TABLE todo AS
WITH job AS MATERIALIZED (
    SELECT post.row_id, post.name, division.name AS division, division.loc
    FROM s_postn post CROSS JOIN s_org_ext division ON division.row_id = post.ou_id
    WHERE division.bu_id = '0-R9NH'
), found AS (
    SELECT s.rowid AS line, s.party_uid, s.name, s.loc, s.main_ph_num, s.url, s.cust_stat_cd,
        s.addr_name, s.addr, s.city, s.zipcode, s.country,
        bu.row_id AS bu_id, job.row_id AS position_id, party.row_id AS account_id, address.row_id AS address_id,
        seen.org_id IS NULL AS unseen, team.ou_ext_id IS NULL AS unstaffed,
        (account.main_ph_num, account.url, account.cust_stat_cd)
            IS NOT (s.main_ph_num, s.url, s.cust_stat_cd) AS account_differs,
        (address.addr, address.city, address.zipcode, address.country)
            IS NOT (s.addr, s.city, s.zipcode, s.country) AS address_differs
    FROM staged s
    LEFT JOIN s_bu bu ON bu.name = s.accnt_bu
    LEFT JOIN job ON (job.name, job.division, job.loc) = (s.postn_name, s.postn_divn, s.postn_loc)
    LEFT JOIN s_party party ON party.party_uid = s.party_uid AND party.party_type_cd = 'Organization'
    LEFT JOIN s_org_ext account ON account.row_id = party.row_id
    LEFT JOIN s_addr_org address ON address.ou_id = party.row_id AND address.addr_name = s.addr_name
    LEFT JOIN s_org_bu seen ON seen.org_id = party.row_id AND seen.bu_id = bu.row_id
    LEFT JOIN s_accnt_postn team ON team.ou_ext_id = party.row_id AND team.position_id = job.row_id
)
SELECT *, '{prefix}' || printf('%08x', line) AS new_id
FROM found WHERE account_differs OR address_differs OR unseen OR unstaffed;

INSERT INTO s_party (row_id, party_uid, party_type_cd)
SELECT new_id, party_uid, 'Organization' FROM todo WHERE account_id IS NULL;

UPDATE s_org_ext AS account
SET (main_ph_num, url, cust_stat_cd) = (t.main_ph_num, t.url, t.cust_stat_cd),
    modification_num = modification_num + 1, last_upd = current_timestamp
FROM todo t WHERE account.row_id = t.account_id AND t.account_differs;

UPDATE s_addr_org AS address
SET (addr, city, zipcode, country) = (t.addr, t.city, t.zipcode, t.country),
    modification_num = modification_num + 1, last_upd = current_timestamp
FROM todo t WHERE address.row_id = t.address_id AND t.address_differs;

INSERT INTO s_org_ext (row_id, par_row_id, pr_addr_id, pr_postn_id, name, loc, bu_id, main_ph_num, url, cust_stat_cd)
SELECT new_id, new_id, new_id, position_id, name, loc, bu_id, main_ph_num, url, cust_stat_cd FROM todo WHERE account_id IS NULL;

INSERT INTO s_addr_org (row_id, ou_id, addr_name, addr, city, zipcode, country)
SELECT new_id, coalesce(account_id, new_id), addr_name, addr, city, zipcode, country FROM todo WHERE address_id IS NULL;

INSERT INTO s_org_bu (row_id, org_id, bu_id)
SELECT new_id, coalesce(account_id, new_id), bu_id FROM todo WHERE unseen;

INSERT INTO s_accnt_postn (row_id, ou_ext_id, position_id)
SELECT new_id, coalesce(account_id, new_id), position_id FROM todo WHERE unstaffed;
COMMIT;
