version: 1

lists: {table: S_LST_OF_VAL, type: TYPE, value: VAL, code: NAME, language: LANG_ID, active: ACTIVE_FLG, default_language: ENU}

tables:
  S_LST_OF_VAL:
    description: One value of a picklist, in one language
    key: [TYPE, VAL, LANG_ID, SUB_TYPE, BU_ID]
    columns:
      TYPE: {type: text(30), required: true, description: The picklist}
      VAL: {type: text(30), required: true, description: The value that people see}
      LANG_ID: {type: text(15), required: true, default: ENU}
      SUB_TYPE: text(30)
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      NAME: {type: text(50), required: true, derive: [VAL], description: The code that all languages share}
      PAR_ROW_ID: {ref: S_LST_OF_VAL, hierarchy: true}
      ORDER_BY: integer(32)
      LOW: text(300)
      HIGH: text(100)
      CODE: text(30)
      DESC_TEXT: text(255)
      TARGET_LOW: decimal(22,7)
      TARGET_HIGH: decimal(22,7)
      WEIGHTING_FACTOR: decimal(22,7)
      RPLCTN_LVL_CD: text(30)
      WS_ID: text(15)
      ACTIVE_FLG: {type: flag, default: Y}
      TRANSLATE_FLG: flag
      MULTILINGUAL_FLG: flag
      DFLT_LIC_FLG: flag
      REQD_LIC_FLG: flag
      MODIFIABLE_FLG: flag
      MORG_DSALW_FLG: flag

interfaces:
  EIM_LST_OF_VAL:
    description: Picklist values, with their parents and translations
    entities: [lists of values, list of values, picklists, picklist]
    main:
      S_LST_OF_VAL:
        prefix: LOV_
        fields:
          PAR_ROW_ID: [PAR_TYPE, PAR_VAL, PAR_LANG_ID, PAR_SUB_TYPE, PAR_BU]
          WEIGHTING_FACTOR: LOV_WEIGHTINGFACTO
          MULTILINGUAL_FLG: LOV_MULTILINGUALFL
