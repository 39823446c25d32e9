version: 1

tables:
  S_CTLG:
    description: A catalog
    key: [NAME, CTLG_TYPE_CD, VER_NUM, BU_ID]
    columns:
      NAME: {type: text(100), required: true}
      CTLG_TYPE_CD: text(30)
      VER_NUM: integer(32)
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      DESC_TEXT: text(255)

  S_CTLG_CAT:
    description: A category of a catalog
    key: [NAME, CTLG_ID, EFF_END_DT]
    columns:
      NAME: {type: text(100), required: true}
      CTLG_ID: {ref: S_CTLG, required: true}
      EFF_END_DT: date
      DESC_TEXT: text(255)

interfaces:
  EIM_CTLG:
    description: Catalogs and their categories
    entities: [catalogs, catalog]
    main:
      S_CTLG:
        prefix: CTLG_
        fields: {CTLG_TYPE_CD: CTLG_TYPE_CD}
    children:
      S_CTLG_CAT: {prefix: CAT_}
