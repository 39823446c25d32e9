version: 1

tables:
  S_BU:
    description: An organization, which owns records and decides who sees them
    extends: S_PARTY
    key: [NAME]
    id_suffix: [_BU, _BI]
    columns:
      NAME: {type: text(100), required: true}
      BU_FLG: {type: flag, default: Y}
    seed:
      - {ROW_ID: 0-R9NH, NAME: Default Organization}

interfaces:
  EIM_BU:
    description: Organizations, each with a division of the same name
    entities: [organizations, organization]
    main:
      S_PARTY:
        fields: {NAME: PARTY_NAME}
        omit: [PAR_PARTY_ID]
        defaults: {PARTY_TYPE_CD: Organization}
      S_ORG_EXT:
        finds: false
        only: [INT_ORG_FLG]
        fields: {NAME: BU_NAME, LOC: DIVN_LOC, BU_ID: DIVN_BU}
        defaults: {LOC: INTERNAL, INT_ORG_FLG: Y}
      S_BU:
        fields: {NAME: BU_NAME}
