version: 1

picklists:
  DEFECT_STATUS: [Open, Fixed, Closed, Rejected]

tables:
  S_PROD_DEFECT:
    description: A fault in a product
    key: [DEFECT_NUM, BU_ID]
    columns:
      DEFECT_NUM: {type: text(64), required: true}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      TITLE: text(100)
      PROD_ID: {ref: S_PROD_INT}
      OWNER_EMP_ID: {ref: S_USER}
      STATUS_CD: {type: text(30), picklist: DEFECT_STATUS}
      OPEN_DT: timestamp
      CLOSE_DT: timestamp
      DESC_TEXT: text(2000)

  S_SR_DEFECT:
    description: A service request that reports a defect
    key: [DEFECT_ID, SRV_REQ_ID]
    columns:
      DEFECT_ID: {ref: S_PROD_DEFECT, required: true}
      SRV_REQ_ID: {ref: S_SRV_REQ, required: true}

interfaces:
  EIM_PROD_DEFECT:
    description: Product defects and the service requests that report them
    entities: [product defects, product defect, defects, defect]
    main:
      S_PROD_DEFECT:
        prefix: DEFECT_
        fields:
          DEFECT_NUM: DEFECT_NUM
          PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]
          OWNER_EMP_ID: OWNER_LOGIN
    children:
      S_SR_DEFECT: {fields: {SRV_REQ_ID: [SR_SR_NUM, SR_BU]}}
