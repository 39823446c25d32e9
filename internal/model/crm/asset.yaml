version: 1

tables:
  S_ASSET:
    description: A product that a customer has
    key: [ASSET_NUM, PROD_ID, REV_NUM, BU_ID]
    columns:
      ASSET_NUM: {type: text(100), required: true}
      PROD_ID: {ref: S_PROD_INT}
      REV_NUM: text(30)
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      NAME: text(100)
      OWNER_ACCNT_ID: {ref: S_ORG_EXT}
      SERIAL_NUM: text(100)
      TYPE_CD: text(30)
      STATUS_CD: text(30)
      INSTALL_DT: date
      LOT_NUM: text(30)
      REF_NUMBER_1: text(30)
      DESC_TEXT: text(255)
      COMMENTS: text(2000)
      PR_CON_ID: {ref: S_CONTACT, primary: S_ASSET_CON.ASSET_ID, via: CONTACT_ID}
      PR_POSTN_ID: {ref: S_POSTN, primary: S_ASSET_POSTN.ASSET_ID, via: POSITION_ID}

  S_ASSET_CON:
    description: A contact for an asset
    key: [ASSET_ID, CONTACT_ID]
    columns:
      ASSET_ID: {ref: S_ASSET, required: true}
      CONTACT_ID: {ref: S_CONTACT, required: true}

  S_ASSET_POSTN:
    description: A position on an asset's team
    key: [ASSET_ID, POSITION_ID]
    columns:
      ASSET_ID: {ref: S_ASSET, required: true}
      POSITION_ID: {ref: S_POSTN, required: true}

interfaces:
  EIM_ASSET:
    description: Assets with their contacts and teams
    entities: [assets, asset]
    main:
      S_ASSET:
        prefix: AST_
        fields:
          PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]
          OWNER_ACCNT_ID: [ACCNT_NAME, ACCNT_LOC, ACCNT_BU]
    children:
      S_ASSET_CON: {fields: {CONTACT_ID: [CON_PERSON_UID, CON_BU]}}
      S_ASSET_POSTN: {fields: {POSITION_ID: [POSTN_NAME, POSTN_DIVN, POSTN_LOC, POSTN_BU]}}

  EIM_FN_ASSET1:
    description: The same as EIM_ASSET, under its name in Siebel's financial services
    like: EIM_ASSET

  EIM_ASSET_DTL:
    description: Notes of existing assets
    entities: [asset details, asset notes]
    key_only: true
    main:
      S_ASSET:
        prefix: AST_
        fields: {PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]}
