version: 1

picklists:
  ACTIVITY_TYPE: [Appointment, Call, Email, Meeting, To Do]
  ACTIVITY_STATUS: [Not Started, In Progress, Done, Cancelled]

tables:
  S_EVT_ACT:
    description: A call, meeting or other piece of work
    key: [ACTIVITY_UID]
    columns:
      ACTIVITY_UID: {type: text(100), required: true}
      NAME: text(150)
      TODO_CD: {type: text(30), picklist: ACTIVITY_TYPE}
      EVT_STAT_CD: {type: text(30), picklist: ACTIVITY_STATUS}
      START_DT: timestamp
      END_DT: timestamp
      TARGET_OU_ID: {ref: S_ORG_EXT, description: The account}
      OPTY_ID: {ref: S_OPTY}
      SRA_SR_ID: {ref: S_SRV_REQ}
      PAR_EVT_ID: {ref: S_EVT_ACT, hierarchy: true}
      COMMENTS: text(2000)
      TARGET_PER_ID: {ref: S_CONTACT, primary: S_ACT_CONTACT.ACTIVITY_ID, via: CON_ID}
      OWNER_PER_ID: {ref: S_USER, primary: S_ACT_EMP.ACTIVITY_ID, via: EMP_ID}

  S_ACT_CONTACT:
    description: A contact who takes part in an activity
    key: [ACTIVITY_ID, CON_ID]
    columns:
      ACTIVITY_ID: {ref: S_EVT_ACT, required: true}
      CON_ID: {ref: S_CONTACT, required: true}

  S_ACT_EMP:
    description: An employee who takes part in an activity
    key: [ACTIVITY_ID, EMP_ID]
    columns:
      ACTIVITY_ID: {ref: S_EVT_ACT, required: true}
      EMP_ID: {ref: S_USER, required: true}

interfaces:
  EIM_ACTIVITY:
    description: Activities with their contacts and employees
    entities: [activities, activity]
    main:
      S_EVT_ACT:
        prefix: ACT_
        fields:
          TARGET_OU_ID: [ACCNT_NAME, ACCNT_LOC, ACCNT_BU]
          OPTY_ID: [OPTY_NAME, OPTY_ACCNT_NAME, OPTY_ACCNT_LOC, OPTY_ACCNT_BU, OPTY_BU]
          SRA_SR_ID: [SR_SR_NUM, SR_BU]
          PAR_EVT_ID: PAR_ACTIVITY_UID
    children:
      S_ACT_CONTACT:
        fields: {CON_ID: [CON_PERSON_UID, CON_BU]}
        primaries: {TARGET_PER_ID: ACT_PR_CON}
      S_ACT_EMP:
        fields: {EMP_ID: EMP_LOGIN}
        primaries: {OWNER_PER_ID: ACT_PR_EMP}

  EIM_ACT_DTL:
    description: Notes of existing activities
    entities: [activity details, activity notes]
    key_only: true
    main:
      S_EVT_ACT: {prefix: ACT_}
