version: 1

tables:
  COMPANY:
    key: [NAME]
    unique: [[CODE]]
    columns:
      NAME: {type: text(100), required: true}
      CODE: text(30)
      REVENUE: decimal(12,2)
      PARENT_ID: {ref: COMPANY, hierarchy: true}
      PR_SITE_ID: {ref: SITE, primary: SITE.COMPANY_ID}

  SITE:
    key: [COMPANY_ID, NAME]
    columns:
      COMPANY_ID: {ref: COMPANY, required: true}
      NAME: {type: text(100), required: true}
      CITY: text(50)

  NOTE:
    columns:
      COMPANY_ID: {ref: COMPANY, required: true}
      BODY: {type: text, required: true}

interfaces:
  EIM_COMPANY:
    main:
      COMPANY:
    children:
      SITE: {prefix: SITE_}

  EIM_COMPANY_UK:
    like: EIM_COMPANY
    find_by: [CODE]
