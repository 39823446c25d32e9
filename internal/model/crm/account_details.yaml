version: 1

tables:
  S_ORG_EXT:
    synonyms: {for: NAME, name: S_ORG_SYN.NAME, owner: S_ORG_SYN.OU_ID}

  S_ORG_SYN:
    description: Another name of an account
    key: [OU_ID, NAME]
    indexes: [[NAME]]
    columns:
      OU_ID: {ref: S_ORG_EXT, required: true}
      NAME: {type: text(100), required: true}

  S_ORG_EXT_X:
    description: An account's spare columns
    key: [PAR_ROW_ID]
    columns:
      PAR_ROW_ID: {ref: S_ORG_EXT, required: true}
      ATTRIB_01: text(100)
      ATTRIB_02: text(100)
      ATTRIB_03: text(30)
      ATTRIB_04: text(30)
      ATTRIB_05: text(30)
      ATTRIB_06: text(30)
      ATTRIB_07: text(30)
      ATTRIB_08: flag
      ATTRIB_12: timestamp
      ATTRIB_14: decimal(22,7)

interfaces:
  EIM_ACCNT_DTL:
    description: Spare columns, synonyms, notes and attachments of existing accounts
    entities: [account details, account synonyms, account notes, account attachments, attachments, attachment]
    key_only: true
    excludes: [S_BU]
    main:
      S_PARTY: {defaults: {PARTY_TYPE_CD: Organization}}
      S_ORG_EXT: {fields: {BU_ID: ACCNT_BU}}
    children:
      S_ORG_EXT_X:
      S_ORG_SYN: {prefix: SYN_}

  EIM_ADDR_ORG:
    description: Addresses of existing accounts
    entities: [addresses, address, account addresses, account address]
    main:
      S_ADDR_ORG: {fields: {OU_ID: [ACCNT_NAME, ACCNT_LOC, ACCNT_BU]}}

  EIM_ORG_EXT_UK:
    description: New names, sites or organizations for the accounts with these integration ids
    entities: [account keys, account key]
    update_only: true
    find_by: [INTEGRATION_ID]
    excludes: [S_BU]
    main:
      S_PARTY: {only: [PARTY_UID], defaults: {PARTY_TYPE_CD: Organization}}
      S_ORG_EXT: {only: [INTEGRATION_ID], fields: {BU_ID: ACCNT_BU}}
    children:
      S_ORG_BU:
        fields: {BU_ID: VIS_BU}
        implied: {BU_ID: S_ORG_EXT.BU_ID}
