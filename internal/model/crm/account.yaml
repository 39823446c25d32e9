version: 1

picklists:
  ACCOUNT_STATUS: [Active, Inactive, Prospect]
  ACCOUNT_TYPE: [Customer, Competitor, Partner, Reseller, Vendor]

tables:
  S_ORG_EXT:
    description: An account, or a division of the company itself
    extends: S_PARTY
    key: [NAME, LOC, BU_ID]
    indexes: [[INTEGRATION_ID]]
    columns:
      NAME: {type: text(100), required: true}
      LOC: {type: text(50), description: The site; it tells accounts of one name apart}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      PAR_OU_ID: {ref: S_ORG_EXT, hierarchy: true, description: The parent account}
      MAIN_PH_NUM: text(40)
      MAIN_FAX_PH_NUM: text(40)
      URL: text(100)
      CUST_STAT_CD: {type: text(30), picklist: ACCOUNT_STATUS}
      ACCNT_TYPE_CD: {type: text(30), picklist: ACCOUNT_TYPE}
      EMP_COUNT: {type: integer, description: The number of employees}
      ANNUAL_REVN: {type: "decimal(22,7)", description: The annual revenue}
      CUST_SINCE_DT: date
      BASE_CURCY_CD: text(20)
      DESC_TEXT: text(255)
      INTEGRATION_ID: {type: text(30), description: The account's id in another system}
      ACTIVE_FLG: {type: flag, default: Y}
      INT_ORG_FLG: {type: flag, default: N, description: Marks a division of the company itself}
      PROSPECT_FLG: {type: flag, default: N}
      PRTNR_FLG: {type: flag, default: N}
      DISA_CLEANSE_FLG: {type: flag, default: N}
      EVT_LOC_FLG: flag
      FCST_ORG_FLG: flag
      PRTNR_PUBLISH_FLG: flag
      RPLCD_WTH_CMPT_FLG: flag
      SKIP_PO_CRDCHK_FLG: flag
      ACCNT_FLG: flag
      BUYING_GROUP_FLG: flag
      CG_DEDN_AUTH_FLG: flag
      CG_SVP_A_LOCK_FLG: flag
      PR_ADDR_ID: {ref: S_ADDR_ORG, primary: S_ADDR_ORG.OU_ID}
      PR_BL_ADDR_ID: {ref: S_ADDR_ORG, primary: S_ADDR_ORG.OU_ID, explicit: true}
      PR_SHIP_ADDR_ID: {ref: S_ADDR_ORG, primary: S_ADDR_ORG.OU_ID, explicit: true}
      PR_POSTN_ID: {ref: S_POSTN, primary: S_ACCNT_POSTN.OU_EXT_ID, via: POSITION_ID}
      PR_BL_PER_ID: {ref: S_PARTY, primary: S_PARTY_PER.PARTY_ID, via: PERSON_ID, explicit: true}
      PR_SHIP_PER_ID: {ref: S_PARTY, primary: S_PARTY_PER.PARTY_ID, via: PERSON_ID, explicit: true}
    seed:
      - {ROW_ID: 0-R9NH, NAME: Default Organization, LOC: INTERNAL, BU_ID: 0-R9NH, INT_ORG_FLG: Y}

  S_ORG_BU:
    description: An organization that sees an account
    key: [ORG_ID, BU_ID]
    columns:
      ORG_ID: {ref: S_ORG_EXT, required: true}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}

  S_ADDR_ORG:
    description: An account's address
    key: [OU_ID, ADDR_NAME]
    columns:
      OU_ID: {ref: S_ORG_EXT, required: true}
      ADDR_NAME: {type: text(255), required: true, derive: [ADDR, CITY, STATE, ZIPCODE, COUNTRY]}
      ADDR: text(200)
      CITY: text(50)
      STATE: text(50)
      ZIPCODE: text(30)
      COUNTRY: text(60)

  S_ACCNT_POSTN:
    description: A position on an account's team
    key: [OU_EXT_ID, POSITION_ID]
    columns:
      OU_EXT_ID: {ref: S_ORG_EXT, required: true}
      POSITION_ID: {ref: S_POSTN, required: true}

  S_ORG_REL:
    description: A relationship between two accounts
    key: [OU_ID, PRTNR_OU_ID, REL_TYPE_CD]
    columns:
      OU_ID: {ref: S_ORG_EXT, required: true}
      PRTNR_OU_ID: {ref: S_ORG_EXT, required: true}
      REL_TYPE_CD: text(30)

  S_CTLG_CAT_ORG:
    description: A category that an account is in
    key: [ORG_ID, CTLG_CAT_ID]
    columns:
      ORG_ID: {ref: S_ORG_EXT, required: true}
      CTLG_CAT_ID: {ref: S_CTLG_CAT, required: true}

interfaces:
  EIM_ACCOUNT:
    description: Accounts with their addresses, teams and relationships
    entities: [accounts, account]
    excludes: [S_BU]
    main:
      S_PARTY:
        fields: {NAME: PARTY_NAME}
        omit: [PAR_PARTY_ID]
        defaults: {PARTY_TYPE_CD: Organization}
      S_ORG_EXT:
        fields:
          BU_ID: ACCNT_BU
          PAR_OU_ID: [PAR_ACCNT_NAME, PAR_ACCNT_LOC, PAR_ACCNT_BU]
    children:
      S_ORG_BU:
        fields: {BU_ID: VIS_BU}
        implied: {BU_ID: S_ORG_EXT.BU_ID}
      S_ADDR_ORG:
        primaries: {PR_ADDR_ID: ACC_PR_ADDR, PR_BL_ADDR_ID: ACC_PR_BL_ADDR, PR_SHIP_ADDR_ID: ACC_PR_SHIP_ADDR}
      S_ACCNT_POSTN:
        marks: ACCNTPOST
        fields: {POSITION_ID: [POSTN_NAME, POSTN_DIVN, POSTN_LOC, POSTN_BU]}
        primaries: {PR_POSTN_ID: ACC_PR_POSTN}
      S_ORG_REL:
        owner: OU_ID
        fields: {PRTNR_OU_ID: [REL_ACCNT_NAME, REL_ACCNT_LOC, REL_ACCNT_BU]}
      S_PARTY_PER:
        owner: PARTY_ID
        prefix: PP_
        fields: {PERSON_ID: [PP_PARTY_UID, PP_PARTY_TYPE_CD]}
        primaries: {PR_BL_PER_ID: ACC_PR_BL_PER, PR_SHIP_PER_ID: ACC_PR_SHIP_PER}
      S_CTLG_CAT_ORG:
        marks: CTLGCATORG
        fields:
          CTLG_CAT_ID: [CAT_CTLG_CAT_NAME, CAT_CTLG_NAME, CAT_CTLG_TYPE_CD, CAT_CTLG_VER_NUM, CAT_CTLG_BU, CAT_CTLG_CAT_ENDDT]
