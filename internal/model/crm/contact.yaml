version: 1

tables:
  S_CONTACT:
    description: A person
    extends: S_PARTY
    key: [PERSON_UID, BU_ID]
    indexes: [[INTEGRATION_ID]]
    columns:
      PERSON_UID: {type: text(100), required: true, description: "Any lasting identifier, such as the email address"}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      FST_NAME: text(50)
      MID_NAME: text(50)
      LAST_NAME: {type: text(50), required: true}
      NICK_NAME: text(50)
      EMAIL_ADDR: text(350)
      JOB_TITLE: text(75)
      WORK_PH_NUM: text(40)
      CELL_PH_NUM: text(40)
      HOME_PH_NUM: text(40)
      BIRTH_DT: date
      PR_DEPT_OU_ID: {ref: S_ORG_EXT, description: The account that the person works for}
      EMP_NUM: text(30)
      COMMENTS: text(255)
      INTEGRATION_ID: text(30)
      ACTIVE_FLG: {type: flag, default: Y}
      EMP_FLG: {type: flag, default: N}
      PRIV_FLG: {type: flag, default: N}
      PROSPECT_FLG: {type: flag, default: N}
      SUPPRESS_EMAIL_FLG: {type: flag, default: N}
      SUPPRESS_FAX_FLG: {type: flag, default: N}
      DISA_CLEANSE_FLG: flag
      DISP_IMG_AUTH_FLG: flag
      EMAIL_SR_UPD_FLG: flag
      INVSTGTR_FLG: flag
      PO_PAY_FLG: flag
      PTSHP_CONTACT_FLG: flag
      PTSHP_KEY_CON_FLG: flag
      SEND_SURVEY_FLG: flag
      SPEAKER_FLG: flag
      PR_PER_ADDR_ID: {ref: S_ADDR_PER, primary: S_ADDR_PER.PER_ID}
      PR_POSTN_ID: {ref: S_POSTN, primary: S_POSTN_CON.CON_ID, via: POSTN_ID}
      PR_HELD_POSTN_ID: {ref: S_PARTY, primary: S_PARTY_PER.PERSON_ID, via: PARTY_ID, explicit: true}
    seed:
      - {ROW_ID: 0-1, PERSON_UID: 0-1, BU_ID: 0-R9NH, LAST_NAME: Administrator, EMP_FLG: Y}

  S_CONTACT_BU:
    description: An organization that sees a contact
    key: [CONTACT_ID, BU_ID]
    columns:
      CONTACT_ID: {ref: S_CONTACT, required: true}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}

  S_ADDR_PER:
    description: A person's address
    key: [PER_ID, ADDR_NAME]
    columns:
      PER_ID: {ref: S_CONTACT, on_delete: cascade}
      ADDR_NAME: {type: text(255), required: true, derive: [ADDR, CITY, STATE, ZIPCODE, COUNTRY]}
      ADDR: text(200)
      CITY: text(50)
      STATE: text(50)
      ZIPCODE: text(30)
      COUNTRY: text(60)

  S_POSTN_CON:
    description: A position on a contact's team
    key: [CON_ID, POSTN_ID]
    columns:
      CON_ID: {ref: S_CONTACT, required: true}
      POSTN_ID: {ref: S_POSTN, required: true}
      ACTIVE_FLG: flag
      ROW_STATUS: text(10)

  S_PER_ORG_UNIT:
    description: A further account that a contact deals with
    key: [PER_ID, OU_ID]
    columns:
      PER_ID: {ref: S_CONTACT, required: true}
      OU_ID: {ref: S_ORG_EXT, required: true}

interfaces:
  EIM_CONTACT:
    description: Contacts with their accounts, addresses and teams
    entities: [contacts, contact]
    excludes: [S_USER]
    main:
      S_PARTY:
        omit: [PAR_PARTY_ID]
        defaults: {PARTY_TYPE_CD: Person}
      S_CONTACT:
        prefix: CON_
        fields:
          PR_DEPT_OU_ID: [DEPT_ACCNT_NAME, DEPT_ACCNT_LOC, DEPT_ACCNT_BU]
          SUPPRESS_EMAIL_FLG: CON_SUPPRESSEMAILF
          SUPPRESS_FAX_FLG: CON_SUPPRESSFAXFLG
          DISA_CLEANSE_FLG: CON_DISACLEANSEFLG
          DISP_IMG_AUTH_FLG: CON_DISPIMGAUTHFLG
          EMAIL_SR_UPD_FLG: CON_EMAILSRUPD_FLG
          PTSHP_CONTACT_FLG: CON_PTSHPCONTACTFL
          PTSHP_KEY_CON_FLG: CON_PTSHPKEYCONFLG
          SEND_SURVEY_FLG: CON_SENDSURVEY_FLG
    children:
      S_CONTACT_BU:
        fields: {BU_ID: CB_BU}
        implied: {BU_ID: S_CONTACT.BU_ID}
      S_ADDR_PER:
      S_POSTN_CON: &team
        prefix: PC_
        fields: {POSTN_ID: [PC_POSTN_NAME, PC_POSTN_DIVN, PC_POSTN_LOC, PC_POSTN_BU]}
      S_PER_ORG_UNIT:
        fields: {OU_ID: [CLINT_ACCNT_NAME, CLINT_ACCNT_LOC, CLINT_ACCNT_BU]}
      S_PARTY_PER:
        owner: PERSON_ID
        prefix: PP_
        fields: {PARTY_ID: [PP_PARTY_UID, PP_PARTY_TYPE_CD], REFERENCE_FLG: PP_REF_FLG}
    aliases: {CB_BU: VIS_BU, CB_BI: VIS_BI, CON_INTEGRATION_ID: INTEGRATION_ID}

  EIM_CONTACT1:
    description: The teams of existing contacts
    entities: [contact teams, contact team]
    key_only: true
    excludes: [S_USER]
    main:
      S_PARTY: {defaults: {PARTY_TYPE_CD: Person}}
      S_CONTACT: {prefix: CON_, only: [PRIV_FLG]}
    children:
      S_POSTN_CON: *team

  EIM_CON_DTL:
    description: Notes and attachments of existing contacts
    entities: [contact details, contact notes, contact attachments]
    key_only: true
    excludes: [S_USER]
    main:
      S_PARTY: {defaults: {PARTY_TYPE_CD: Person}}
      S_CONTACT: {prefix: CON_, only: [PRIV_FLG]}

  EIM_ADDR_PER:
    description: People's addresses
    entities: [personal addresses, personal address, contact addresses, contact address]
    main:
      S_ADDR_PER:
        prefix: AP_
        fields: {PER_ID: [CON_PERSON_UID, CON_BU]}
