version: 1

picklists:
  ORDER_STATUS: [Pending, Open, Booked, Shipped, Complete, Cancelled]

tables:
  S_ORDER:
    description: One revision of an order
    key: [ORDER_NUM, REV_NUM, BU_ID]
    columns:
      ORDER_NUM: {type: text(30), required: true}
      REV_NUM: {type: integer(32), required: true, default: 1}
      BU_ID: {ref: S_BU, required: true, default: 0-R9NH}
      ACCNT_ID: {ref: S_ORG_EXT}
      CONTACT_ID: {ref: S_CONTACT}
      QUOTE_ID: {ref: S_DOC_QUOTE}
      BL_ADDR_ID: {ref: S_ADDR_ORG, description: The billing address}
      SHIP_ADDR_ID: {ref: S_ADDR_ORG, description: The shipping address}
      STATUS_CD: {type: text(30), picklist: ORDER_STATUS}
      ORDER_DT: timestamp
      CURCY_CD: text(20)
      DESC_TEXT: text(255)

  S_ORDER_ITEM:
    description: A line of an order
    key: [ORDER_ID, LN_NUM]
    columns:
      ORDER_ID: {ref: S_ORDER, required: true}
      LN_NUM: {type: integer(32), required: true}
      PROD_ID: {ref: S_PROD_INT}
      QTY: decimal(22,7)
      UNIT_PRICE: decimal(22,7)
      DESC_TEXT: text(255)

interfaces:
  EIM_ORDER:
    description: Orders and their lines
    entities: [orders, order]
    main:
      S_ORDER:
        prefix: ORDER_
        fields:
          ORDER_NUM: ORDER_NUM
          ORDER_DT: ORDER_DT
          ACCNT_ID: [ACCNT_NAME, ACCNT_LOC, ACCNT_BU]
          CONTACT_ID: [CON_PERSON_UID, CON_BU]
          QUOTE_ID: [QUOTE_NUM, QUOTE_REV_NUM, QUOTE_BU]
          BL_ADDR_ID: [BL_ACCNT_NAME, BL_ACCNT_LOC, BL_ACCNT_BU, BL_ADDR_NAME]
          SHIP_ADDR_ID: [SHIP_ACCNT_NAME, SHIP_ACCNT_LOC, SHIP_ACCNT_BU, SHIP_ADDR_NAME]
    children:
      S_ORDER_ITEM:
        prefix: ITEM_
        marks: ORDERITEM
        fields: {PROD_ID: [PROD_NAME, PROD_BU, PROD_VEN_NAME, PROD_VEN_LOC, PROD_VEN_BU]}
