version: 1

picklists:
  AGREEMENT_STATUS: [Draft, Active, Inactive, Expired, Terminated]

tables:
  S_DOC_AGREE:
    description: One revision of an agreement with an account
    key: [NAME, TARGET_OU_ID, REV_NUM, BU_ID]
    columns:
      NAME: {type: text(100), required: true}
      TARGET_OU_ID: {ref: S_ORG_EXT, description: The account}
      REV_NUM: {type: integer(32), required: true, default: 1}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      CON_PER_ID: {ref: S_CONTACT}
      STAT_CD: {type: text(30), picklist: AGREEMENT_STATUS}
      EFF_START_DT: date
      EFF_END_DT: date
      DESC_TEXT: text(255)

  S_AGREE_ITEM:
    description: A line of an agreement
    key: [DOC_AGREE_ID, LN_NUM]
    columns:
      DOC_AGREE_ID: {ref: S_DOC_AGREE, required: true}
      LN_NUM: {type: integer(32), required: true}
      PROD_ID: {ref: S_PROD_INT}
      QTY: decimal(22,7)
      UNIT_PRICE: decimal(22,7)

interfaces:
  EIM_AGREEMENT:
    description: Agreements and their lines
    entities: [agreements, agreement]
    main:
      S_DOC_AGREE:
        prefix: AGR_
        fields:
          TARGET_OU_ID: [TARGET_ACCNT_NAME, TARGET_ACCNT_LOC, TARGET_ACCNT_BU]
          CON_PER_ID: [CON_PERSON_UID, CON_BU]
    children:
      S_AGREE_ITEM:
        prefix: ITEM_
        fields: {PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]}
