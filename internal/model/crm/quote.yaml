version: 1

picklists:
  QUOTE_STATUS: [In Progress, Approved, Accepted, Rejected, Expired]

tables:
  S_DOC_QUOTE:
    description: One revision of a quote
    key: [QUOTE_NUM, REV_NUM, BU_ID]
    columns:
      QUOTE_NUM: {type: text(30), required: true}
      REV_NUM: {type: integer(32), required: true, default: 1}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      NAME: text(100)
      TARGET_OU_ID: {ref: S_ORG_EXT, description: The account}
      TARGET_PER_ID: {ref: S_CONTACT, description: The contact}
      OPTY_ID: {ref: S_OPTY}
      STAT_CD: {type: text(30), picklist: QUOTE_STATUS}
      EFF_START_DT: date
      EFF_END_DT: date
      CURCY_CD: text(20)
      DESC_TEXT: text(255)

  S_QUOTE_ITEM:
    description: A line of a quote
    key: [SD_ID, LN_NUM]
    columns:
      SD_ID: {ref: S_DOC_QUOTE, required: true}
      LN_NUM: {type: integer(32), required: true}
      PROD_ID: {ref: S_PROD_INT}
      QTY: decimal(22,7)
      UNIT_PRICE: decimal(22,7)
      DESC_TEXT: text(255)

interfaces:
  EIM_QUOTE:
    description: Quotes and their lines
    entities: [quotes, quote]
    main:
      S_DOC_QUOTE:
        prefix: QUOTE_
        fields:
          QUOTE_NUM: QUOTE_NUM
          TARGET_OU_ID: [ACCNT_NAME, ACCNT_LOC, ACCNT_BU]
          TARGET_PER_ID: [CON_PERSON_UID, CON_BU]
          OPTY_ID: [OPTY_NAME, OPTY_ACCNT_NAME, OPTY_ACCNT_LOC, OPTY_ACCNT_BU, OPTY_BU]
    children:
      S_QUOTE_ITEM:
        prefix: ITEM_
        fields: {PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]}

  EIM_QUOTE_DTL:
    description: Notes of existing quotes
    entities: [quote details, quote notes]
    key_only: true
    main:
      S_DOC_QUOTE: {prefix: QUOTE_, fields: {QUOTE_NUM: QUOTE_NUM}}
