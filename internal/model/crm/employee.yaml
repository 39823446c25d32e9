version: 1

tables:
  S_USER:
    description: A person who can log in
    extends: S_PARTY
    key: [LOGIN]
    columns:
      LOGIN: {type: text(50), required: true}
      LOGIN_DOMAIN: text(50)
      USER_FLG: {type: flag, default: Y}
      PR_RESP_ID: {ref: S_RESP, primary: S_PER_RESP.PER_ID, via: RESP_ID}
    seed:
      - {ROW_ID: 0-1, LOGIN: SADMIN}

  S_EMP_PER:
    description: What the company knows of a person as its employee
    extends: S_PARTY
    columns:
      NAME: text(100)
      EMP_LOGIN: text(50)
      EMP_LOGIN_DOMAIN: text(50)
      HIRE_DT: date
      EMP_STAT_CD: text(30)
      EMP_OFFICE_NUM: text(30)
      EMP_OFFICE_BLDG_CD: text(30)
      EMP_LIC_PLATE_NUM: text(30)
      CNTRCTR_FLG: {type: flag, default: N}
      ACCEPT_SR_ASGN_FLG: flag
      BONUS_ELIGIBLE_FLG: flag
      MERIT_ELIGIBLE_FLG: flag
      PROMO_ELIGIBLE_FLG: flag
      STOCK_ELIGIBLE_FLG: flag
      CP_FINAL_APPR_FLG: flag
      INT_NEWS_APPR_FLG: flag
      LOY_TIER_APPR_FLG: flag
      STORE_BUDGET_FLG: flag
      STORE_FORECAST_FLG: flag

  S_RESP:
    description: A responsibility, which grants access
    key: [NAME, BU_ID]
    columns:
      NAME: {type: text(50), required: true}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      DESC_TEXT: text(255)

  S_PER_RESP:
    description: A responsibility that a user has
    key: [PER_ID, RESP_ID]
    columns:
      PER_ID: {ref: S_USER, required: true}
      RESP_ID: {ref: S_RESP, required: true}

interfaces:
  EIM_RESP:
    description: Responsibilities
    entities: [responsibilities, responsibility]
    main:
      S_RESP: {prefix: RESP_}

  EIM_EMPLOYEE:
    description: Employees with their logins, responsibilities and positions
    entities: [employees, employee, users, user]
    like: EIM_CONTACT
    target: S_USER
    main:
      S_PARTY: {fields: {NAME: PARTY_NAME}}
      S_CONTACT: {defaults: {EMP_FLG: Y}}
      S_USER:
      S_EMP_PER: {finds: false, fields: {CP_FINAL_APPR_FLG: EMP_CPFINALAPPRFLG}}
    children:
      S_CONTACT_BU: {fields: {BU_ID: VIS_BU}}
      S_PARTY_PER: {fields: {REFERENCE_FLG: PP_REFERENCE_FLG}}
      S_PER_RESP: {primaries: {PR_RESP_ID: USER_PR_RESP}}
