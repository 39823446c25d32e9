version: 1

# Notes have no user key: a row matches the note with the same parent and values.
tables:
  S_NOTE:
    description: A note that belongs to no record
    columns:
      NOTE: {type: text, required: true}
      NOTE_TYPE: text(30)
      AUTHOR_ID: {ref: S_USER}

  S_NOTE_ACCNT:
    description: A note on an account
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_ORG_EXT}}
    columns: &note
      SRC_ROW_ID: {required: true}
      NOTE: {type: text, required: true}
      NOTE_TYPE: text(30)

  S_NOTE_CON:
    description: A note on a contact
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_CONTACT}}
    columns: *note

  S_NOTE_OPTY:
    description: A note on an opportunity
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_OPTY}}
    columns: *note

  S_NOTE_QUOTE:
    description: A note on a quote
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_DOC_QUOTE}}
    columns: *note

  S_NOTE_ASSET:
    description: A note on an asset
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_ASSET}}
    columns: *note

  S_NOTE_PROD_INT:
    description: A note on a product
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_PROD_INT}}
    columns: *note

  S_NOTE_SR:
    description: A note on a service request
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_SRV_REQ}}
    columns: *note

  S_NOTE_ACT:
    description: A note on an activity
    references: {SRC_ROW_ID: {columns: SRC_ROW_ID, table: S_EVT_ACT}}
    columns: *note

interfaces:
  EIM_NOTE:
    description: Notes that belong to no record
    entities: [notes, note]
    main:
      S_NOTE:

  EIM_ACCNT_DTL: {children: {S_NOTE_ACCNT: {}}}
  EIM_CON_DTL: {children: {S_NOTE_CON: {}}}
  EIM_OPTY_DTL: {children: {S_NOTE_OPTY: {}}}
  EIM_QUOTE_DTL: {children: {S_NOTE_QUOTE: {}}}
  EIM_ASSET_DTL: {children: {S_NOTE_ASSET: {}}}
  EIM_PRDINT_DTL: {children: {S_NOTE_PROD_INT: {}}}
  EIM_SR_DTL: {children: {S_NOTE_SR: {}}}
  EIM_ACT_DTL: {children: {S_NOTE_ACT: {}}}
