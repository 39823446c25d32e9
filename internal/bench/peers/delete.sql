-- Deletes the accounts in the table staged. It keeps no row status and no undo, and touches only
-- the tables that the benchmark fills.
CREATE TEMP TABLE doomed AS
SELECT account.row_id
FROM staged s
JOIN s_bu bu ON bu.name = s.accnt_bu
CROSS JOIN s_org_ext account
WHERE account.name = s.name AND {loc} = s.loc AND account.bu_id = bu.row_id
    AND account.row_id NOT IN (SELECT row_id FROM s_bu);
ANALYZE doomed;

DELETE FROM s_addr_org WHERE ou_id IN (SELECT row_id FROM doomed);
DELETE FROM s_org_bu WHERE org_id IN (SELECT row_id FROM doomed);
DELETE FROM s_accnt_postn WHERE ou_ext_id IN (SELECT row_id FROM doomed);
DELETE FROM s_org_ext WHERE row_id IN (SELECT row_id FROM doomed);
DELETE FROM s_party WHERE row_id IN (SELECT row_id FROM doomed);

UPDATE s_org_ext SET par_ou_id = NULL, {stamp}
WHERE par_ou_id IS NOT NULL AND par_ou_id IN (SELECT row_id FROM doomed);
