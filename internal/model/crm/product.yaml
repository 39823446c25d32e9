version: 1

tables:
  S_PROD_INT:
    description: A product
    key: [NAME, BU_ID, VENDR_OU_ID]
    indexes: [[INTEGRATION_ID]]
    columns:
      NAME: {type: text(100), required: true}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      VENDR_OU_ID: {ref: S_ORG_EXT, description: The vendor}
      PART_NUM: text(50)
      SERIES: text(100)
      LIST_PRICE: decimal(22,7)
      CURCY_CD: text(20)
      UOM_CD: {type: text(30), description: The unit of measure}
      DESC_TEXT: text(255)
      INTEGRATION_ID: text(30)
      ACTIVE_FLG: {type: flag, default: Y}
      ORDERABLE_FLG: {type: flag, default: Y}
      PR_PROD_LN_ID: {ref: S_PROD_LN, primary: S_PROD_LN_PROD.PROD_ID, via: PROD_LN_ID}

  S_PROD_LN:
    description: A product line
    key: [NAME]
    columns:
      NAME: {type: text(100), required: true}
      DESC_TEXT: text(255)

  S_PROD_LN_PROD:
    description: A line that a product is in
    key: [PROD_ID, PROD_LN_ID]
    columns:
      PROD_ID: {ref: S_PROD_INT, required: true}
      PROD_LN_ID: {ref: S_PROD_LN, required: true}

interfaces:
  EIM_PROD_LN:
    description: Product lines
    entities: [product lines, product line]
    main:
      S_PROD_LN: {prefix: PROD_LN_}

  EIM_PROD_INT:
    description: Products
    entities: [products, product]
    main: &product
      S_PROD_INT:
        prefix: PROD_
        fields: {VENDR_OU_ID: [PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]}
    aliases: {PROD_INTEGRATION_ID: INTEGRATION_ID}

  EIM_PROD_INT1:
    description: The lines that existing products are in
    entities: [product line members, product line member]
    key_only: true
    main: *product
    children:
      S_PROD_LN_PROD:

  EIM_PRDINT_DTL:
    description: Notes of existing products
    entities: [product details, product notes]
    key_only: true
    main: *product

  EIM_PROD_INT_UK:
    description: New names, organizations or vendors for the products with these integration ids
    entities: [product keys, product key]
    like: EIM_PROD_INT
    update_only: true
    find_by: [INTEGRATION_ID]
    main:
      S_PROD_INT: {only: [INTEGRATION_ID], fields: {INTEGRATION_ID: INTEGRATION_ID}}
    aliases: {INTEGRATION_ID: PROD_INTEGRATION_ID}
