version: 1

tables:
  S_PARTY:
    description: The identity that an account, organization, position or person has in common
    key: [PARTY_UID, PARTY_TYPE_CD]
    columns:
      PARTY_UID: {type: text(100), required: true, derive: [ROW_ID], description: A lasting identifier; by default the ROW_ID}
      PARTY_TYPE_CD: {type: text(30), required: true, values: [Organization, Person, Position, Household, UserList, AccessGroup]}
      NAME: text(100)
      PAR_PARTY_ID: {ref: S_PARTY, hierarchy: true}
      ROOT_PARTY_FLG: {type: flag, default: N}
      ADMIN_ADJ_FLG: flag
    seed:
      - {ROW_ID: 0-R9NH, PARTY_UID: 0-R9NH, PARTY_TYPE_CD: Organization, NAME: Default Organization}
      - {ROW_ID: 0-1, PARTY_UID: 0-1, PARTY_TYPE_CD: Person, NAME: SADMIN}

  S_PARTY_PER:
    description: A person who belongs to an account or holds a position
    key: [PARTY_ID, PERSON_ID]
    columns:
      PARTY_ID: {ref: S_PARTY, required: true}
      PERSON_ID: {ref: S_PARTY, required: true}
      START_DT: timestamp
      END_DT: timestamp
      REFERENCE_FLG: {type: flag, default: N}
