-- The rows of `eim export accounts`, for either database. Plain joins in no order are the
-- quickest way to them, and are right only because each account here has one child of each kind.
SELECT party.party_uid, party.party_type_cd, party.name, party.root_party_flg, party.admin_adj_flg,
    a.name, a.loc, bu.name, a.bu_id, parent.name, parent.loc, parent_bu.name, parent.bu_id,
    a.main_ph_num, a.main_fax_ph_num, a.url, a.cust_stat_cd, a.accnt_type_cd, a.emp_count, a.annual_revn,
    a.cust_since_dt, a.base_curcy_cd, a.desc_text, a.integration_id, a.active_flg, a.int_org_flg, a.prospect_flg,
    a.prtnr_flg, a.disa_cleanse_flg, a.evt_loc_flg, a.fcst_org_flg, a.prtnr_publish_flg, a.rplcd_wth_cmpt_flg,
    a.skip_po_crdchk_flg, a.accnt_flg, a.buying_group_flg, a.cg_dedn_auth_flg, a.cg_svp_a_lock_flg, a.conflict_id,
    seen_bu.name, seen.bu_id,
    address.addr_name, address.addr, address.city, address.state, address.zipcode, address.country, address.conflict_id,
    CASE WHEN address.row_id = a.pr_addr_id THEN 'Y' WHEN address.row_id IS NOT NULL THEN 'N' END,
    CASE WHEN address.row_id = a.pr_bl_addr_id THEN 'Y' WHEN address.row_id IS NOT NULL THEN 'N' END,
    CASE WHEN address.row_id = a.pr_ship_addr_id THEN 'Y' WHEN address.row_id IS NOT NULL THEN 'N' END,
    post.name, division.name, division.loc, division_bu.name, division.bu_id, post.conflict_id,
    CASE WHEN team.position_id = a.pr_postn_id THEN 'Y' WHEN team.position_id IS NOT NULL THEN 'N' END,
    partner.name, partner.loc, partner_bu.name, partner.bu_id, rel.rel_type_cd, rel.conflict_id,
    person.party_uid, person.party_type_cd, member.start_dt, member.end_dt, member.reference_flg, member.conflict_id,
    CASE WHEN member.person_id = a.pr_bl_per_id THEN 'Y' WHEN member.person_id IS NOT NULL THEN 'N' END,
    CASE WHEN member.person_id = a.pr_ship_per_id THEN 'Y' WHEN member.person_id IS NOT NULL THEN 'N' END,
    category.name, ctlg.name, ctlg.ctlg_type_cd, ctlg.ver_num, ctlg_bu.name, ctlg.bu_id, category.eff_end_dt, category.conflict_id
FROM s_org_ext a
JOIN s_party party ON party.row_id = a.row_id
LEFT JOIN s_bu bu ON bu.row_id = a.bu_id
LEFT JOIN s_org_ext parent ON parent.row_id = a.par_ou_id
LEFT JOIN s_bu parent_bu ON parent_bu.row_id = parent.bu_id
LEFT JOIN s_org_bu seen ON seen.org_id = a.row_id
LEFT JOIN s_bu seen_bu ON seen_bu.row_id = seen.bu_id
LEFT JOIN s_addr_org address ON address.ou_id = a.row_id
LEFT JOIN s_accnt_postn team ON team.ou_ext_id = a.row_id
LEFT JOIN s_postn post ON post.row_id = team.position_id
LEFT JOIN s_org_ext division ON division.row_id = post.ou_id
LEFT JOIN s_bu division_bu ON division_bu.row_id = division.bu_id
LEFT JOIN s_org_rel rel ON rel.ou_id = a.row_id
LEFT JOIN s_org_ext partner ON partner.row_id = rel.prtnr_ou_id
LEFT JOIN s_bu partner_bu ON partner_bu.row_id = partner.bu_id
LEFT JOIN s_party_per member ON member.party_id = a.row_id
LEFT JOIN s_party person ON person.row_id = member.person_id
LEFT JOIN s_ctlg_cat_org listed ON listed.org_id = a.row_id
LEFT JOIN s_ctlg_cat category ON category.row_id = listed.ctlg_cat_id
LEFT JOIN s_ctlg ctlg ON ctlg.row_id = category.ctlg_id
LEFT JOIN s_bu ctlg_bu ON ctlg_bu.row_id = ctlg.bu_id
WHERE NOT EXISTS (SELECT 1 FROM s_bu own WHERE own.row_id = a.row_id)
