version: 1

tables:
  S_POSTN:
    description: A job in a division; teams are made of positions
    extends: S_PARTY
    key: [NAME, OU_ID]
    columns:
      NAME: {type: text(50), required: true}
      OU_ID: {ref: S_ORG_EXT, required: true, description: The division}
      PAR_POSTN_ID: {ref: S_POSTN, hierarchy: true, description: The manager's position}
      POSTN_TYPE_CD: text(30)
      DESC_TEXT: text(255)
      COMPENSATABLE_FLG: {type: flag, default: N}
      IN_IC_RETRO_RUN_FLG: {type: flag, default: N}
      PR_EMP_ID: {ref: S_PARTY, primary: S_PARTY_PER.PARTY_ID, via: PERSON_ID, explicit: true}

interfaces:
  EIM_POSITION:
    description: Positions, their managers and who holds them
    entities: [positions, position]
    main:
      S_PARTY:
        fields: {PAR_PARTY_ID: [PAR_PARTY_UID, PAR_PARTY_TYPE_CD]}
        defaults: {PARTY_TYPE_CD: Position}
      S_POSTN:
        prefix: POS_
        fields:
          OU_ID: [POS_ORG_NAME, POS_ORG_LOC, POS_ORG_BU]
          PAR_POSTN_ID: [PAR_POSTN_NAME, PAR_POSTN_DIVN, PAR_POSTN_LOC, PAR_POSTN_BU]
          COMPENSATABLE_FLG: POS_COMPENSATABLEF
          IN_IC_RETRO_RUN_FLG: POSINICRETRORUNFLG
    children:
      S_PARTY_PER:
        owner: PARTY_ID
        prefix: PP_
        fields: {PERSON_ID: [PP_PARTY_UID, PP_PARTY_TYPE_CD], START_DT: EMP_START_DT, END_DT: EMP_END_DT}
        primaries: {PR_EMP_ID: POSTN_PR_EMP}
