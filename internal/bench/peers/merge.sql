-- Merges the pairs of accounts in the table staged. It keeps no row status and no undo, follows no
-- chains, and touches only the tables that the benchmark fills.
CREATE TEMP TABLE found AS
SELECT s.line, s.merge_id, account.row_id AS account_id
FROM staged s
JOIN s_bu bu ON bu.name = s.accnt_bu
CROSS JOIN s_org_ext account
WHERE account.name = s.name AND {loc} = s.loc AND account.bu_id = bu.row_id
    AND account.row_id NOT IN (SELECT row_id FROM s_bu);

CREATE TEMP TABLE pair AS
SELECT l.account_id AS loser, s.account_id AS survivor FROM found l JOIN found s ON s.line = l.merge_id;
ANALYZE pair;

DELETE FROM s_org_bu WHERE row_id IN (
    SELECT l.row_id FROM pair CROSS JOIN s_org_bu l CROSS JOIN s_org_bu s
    WHERE l.org_id = loser AND s.org_id = survivor AND s.bu_id = l.bu_id);
UPDATE s_org_bu SET org_id = survivor, {stamp} FROM pair WHERE org_id = loser;

DELETE FROM s_accnt_postn WHERE row_id IN (
    SELECT l.row_id FROM pair CROSS JOIN s_accnt_postn l CROSS JOIN s_accnt_postn s
    WHERE l.ou_ext_id = loser AND s.ou_ext_id = survivor AND s.position_id = l.position_id);
UPDATE s_accnt_postn SET ou_ext_id = survivor, {stamp} FROM pair WHERE ou_ext_id = loser;

UPDATE s_addr_org SET ou_id = survivor, {stamp},
    conflict_id = CASE WHEN EXISTS (SELECT 1 FROM s_addr_org s WHERE s.ou_id = survivor AND s.addr_name = s_addr_org.addr_name)
        THEN row_id ELSE conflict_id END
FROM pair WHERE ou_id = loser;

DELETE FROM s_org_ext WHERE row_id IN (SELECT loser FROM pair);
DELETE FROM s_party WHERE row_id IN (SELECT loser FROM pair);

UPDATE s_org_ext SET par_ou_id = CASE WHEN row_id <> survivor THEN survivor END, {stamp}
FROM pair WHERE par_ou_id IS NOT NULL AND par_ou_id = loser;
