version: 1

picklists:
  CAMPAIGN_STATUS: [Planned, Active, Completed, Cancelled]

tables:
  S_SRC:
    description: A marketing campaign
    key: [NAME, BU_ID]
    columns:
      NAME: {type: text(100), required: true}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      PAR_SRC_ID: {ref: S_SRC, hierarchy: true, description: The campaign that it is part of}
      SRC_NUM: text(30)
      STATUS_CD: {type: text(30), picklist: CAMPAIGN_STATUS}
      START_DT: date
      END_DT: date
      BUDGET_AMT: decimal(22,7)
      DESC_TEXT: text(255)

  S_CAMP_CON:
    description: A contact whom a campaign addresses
    key: [SRC_ID, CON_PER_ID]
    columns:
      SRC_ID: {ref: S_SRC, required: true}
      CON_PER_ID: {ref: S_CONTACT, required: true}
      OUTCOME_CD: text(30)

interfaces:
  EIM_SRC:
    description: Campaigns and their contacts
    entities: [campaigns, campaign]
    main:
      S_SRC:
        prefix: SRC_
        fields: {SRC_NUM: SRC_NUM, PAR_SRC_ID: [PAR_SRC_NAME, PAR_SRC_BU]}
    children:
      S_CAMP_CON:
        prefix: CON_
        fields: {CON_PER_ID: [CON_PERSON_UID, CON_BU]}
