version: 1

picklists:
  SALES_STAGE: [Prospecting, Qualifying, Engaging, Proposing, Negotiating, Won, Lost]

tables:
  S_OPTY:
    description: A possible sale
    key: [NAME, PR_DEPT_OU_ID, BU_ID]
    indexes: [[INTEGRATION_ID]]
    columns:
      NAME: {type: text(100), required: true}
      PR_DEPT_OU_ID: {ref: S_ORG_EXT, description: The account}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      STAGE_CD: {type: text(30), picklist: SALES_STAGE}
      START_DT: {type: date, description: When the work on it began}
      CLOSE_DT: date
      SUM_REVN_AMT: {type: "decimal(22,7)", description: The amount}
      SUM_WIN_PROB: {type: integer(32), description: "The chance to win, in percent"}
      CURCY_CD: text(20)
      PR_SRC_ID: {ref: S_SRC, description: The campaign that it came from}
      DESC_TEXT: text(2000)
      INTEGRATION_ID: text(30)
      PR_CON_ID: {ref: S_CONTACT, primary: S_OPTY_CON.OPTY_ID, via: PER_ID}
      PR_POSTN_ID: {ref: S_POSTN, primary: S_OPTY_POSTN.OPTY_ID, via: POSITION_ID}

  S_OPTY_CON:
    description: A contact who has a part in an opportunity
    key: [OPTY_ID, PER_ID]
    columns:
      OPTY_ID: {ref: S_OPTY, required: true}
      PER_ID: {ref: S_CONTACT, required: true}
      ROLE_CD: text(30)

  S_OPTY_PROD:
    description: A product in an opportunity
    key: [OPTY_ID, PROD_ID]
    columns:
      OPTY_ID: {ref: S_OPTY, required: true}
      PROD_ID: {ref: S_PROD_INT, required: true}
      QTY: decimal(22,7)
      UNIT_PRICE: decimal(22,7)

  S_OPTY_POSTN:
    description: A position on an opportunity's team
    key: [OPTY_ID, POSITION_ID]
    columns:
      OPTY_ID: {ref: S_OPTY, required: true}
      POSITION_ID: {ref: S_POSTN, required: true}

interfaces:
  EIM_OPTY:
    description: Opportunities with their contacts, products and teams
    entities: [opportunities, opportunity]
    main:
      S_OPTY:
        prefix: OPTY_
        fields:
          PR_DEPT_OU_ID: [OPTY_ACCNT_NAME, OPTY_ACCNT_LOC, OPTY_ACCNT_BU]
          PR_SRC_ID: [SRC_NAME, SRC_BU]
    children:
      S_OPTY_CON:
        prefix: CON_
        fields: {PER_ID: [CON_PERSON_UID, CON_BU]}
      S_OPTY_PROD:
        prefix: PROD_
        fields: {PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]}
      S_OPTY_POSTN:
        marks: OPTYPOSTN
        fields: {POSITION_ID: [POSTN_NAME, POSTN_DIVN, POSTN_LOC, POSTN_BU]}
    aliases: {OPTY_INTEGRATION_ID: INTEGRATION_ID}

  EIM_OPTY_DTL:
    description: Notes and attachments of existing opportunities
    entities: [opportunity details, opportunity notes, opportunity attachments]
    key_only: true
    main:
      S_OPTY:
        prefix: OPTY_
        fields: {PR_DEPT_OU_ID: [OPTY_ACCNT_NAME, OPTY_ACCNT_LOC, OPTY_ACCNT_BU]}
