version: 1

picklists:
  SR_STATUS: [Open, Pending, Closed, Cancelled]
  SR_SEVERITY: [Critical, High, Medium, Low]

tables:
  S_LST_OF_VAL:
    seed:
      - {ROW_ID: 0-SEV1DEU, TYPE: SR_SEVERITY, NAME: Critical, LANG_ID: DEU, VAL: Kritisch}
      - {ROW_ID: 0-SEV2DEU, TYPE: SR_SEVERITY, NAME: High, LANG_ID: DEU, VAL: Hoch}
      - {ROW_ID: 0-SEV3DEU, TYPE: SR_SEVERITY, NAME: Medium, LANG_ID: DEU, VAL: Mittel}
      - {ROW_ID: 0-SEV4DEU, TYPE: SR_SEVERITY, NAME: Low, LANG_ID: DEU, VAL: Niedrig}

  S_SRV_REQ:
    description: A customer's request for service
    key: [SR_NUM, BU_ID]
    columns:
      SR_NUM: {type: text(64), required: true}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      TITLE: text(100)
      CST_OU_ID: {ref: S_ORG_EXT, description: The account}
      CST_CON_ID: {ref: S_CONTACT, description: The contact}
      PROD_ID: {ref: S_PROD_INT}
      OWNER_EMP_ID: {ref: S_USER}
      PAR_SR_ID: {ref: S_SRV_REQ, hierarchy: true}
      STATUS_CD: {type: text(30), picklist: SR_STATUS}
      SEVERITY_CD: {type: text(50), picklist: SR_SEVERITY, multilingual: true}
      OPEN_DT: timestamp
      CLOSE_DT: timestamp
      DESC_TEXT: text(2000)

  S_CTLG_CAT_SR:
    description: A category that a service request is in
    key: [SRV_REQ_ID, CTLG_CAT_ID]
    columns:
      SRV_REQ_ID: {ref: S_SRV_REQ, required: true}
      CTLG_CAT_ID: {ref: S_CTLG_CAT, required: true}

interfaces:
  EIM_SRV_REQ:
    description: Service requests and their categories
    entities: [service requests, service request]
    main:
      S_SRV_REQ:
        prefix: SR_
        fields:
          CST_OU_ID: [ACCNT_NAME, ACCNT_LOC, ACCNT_BU]
          CST_CON_ID: [CON_PERSON_UID, CON_BU]
          PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]
          OWNER_EMP_ID: OWNER_LOGIN
          PAR_SR_ID: [PAR_SR_NUM, PAR_SR_BU]
    children:
      S_CTLG_CAT_SR:
        fields:
          CTLG_CAT_ID: [CAT_CTLG_CAT_NAME, CAT_CTLG_NAME, CAT_CTLG_TYPE_CD, CAT_CTLG_VER_NUM, CAT_CTLG_BU, CAT_CTLG_CAT_ENDDT]
    aliases: {SR_SR_NUM: SR_NUM}

  EIM_SR_DTL:
    description: Notes and attachments of existing service requests
    entities: [service request details, service request notes, service request attachments]
    key_only: true
    main:
      S_SRV_REQ: {prefix: SR_}
    aliases: {SR_SR_NUM: SR_NUM}
