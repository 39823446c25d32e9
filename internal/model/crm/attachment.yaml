version: 1

tables:
  S_ACCNT_ATT:
    description: A file or link attached to an account
    key: [PAR_ROW_ID, FILE_NAME, FILE_EXT]
    references: {PAR_ROW_ID: {columns: PAR_ROW_ID, table: S_ORG_EXT}}
    attachment: &file
      name: FILE_NAME
      extension: FILE_EXT
      source_type: FILE_SRC_TYPE
      content: FILE_CONTENT
      size: FILE_SIZE
      digest: FILE_DIGEST
    columns: &columns
      PAR_ROW_ID: {required: true}
      FILE_NAME: {type: text(200), required: true, description: "The name without its extension, or a URL"}
      FILE_EXT: text(10)
      FILE_SRC_TYPE: {type: text(30), required: true, default: FILE, values: [FILE, URL]}
      FILE_SRC_PATH: text(255)
      FILE_DATE: timestamp
      FILE_REV_NUM: {type: text(15), required: true, default: 0}
      FILE_AUTO_UPD_FLG: {type: flag, default: N}
      FILE_DEFER_FLG: {type: text(1), required: true, default: R}
      FILE_DOCK_REQ_FLG: {type: flag, default: N}
      FILE_DOCK_STAT_FLG: {type: flag, default: N}
      COMMENTS: text(255)
      FILE_CONTENT: {type: binary, description: "The file, compressed"}
      FILE_SIZE: integer
      FILE_DIGEST: {type: text(64), description: "The file's SHA-256. An export gives it, to tell files of one name apart"}

  S_CONTACT_ATT:
    description: A file or link attached to a contact
    key: [PAR_ROW_ID, FILE_NAME, FILE_EXT]
    references: {PAR_ROW_ID: {columns: PAR_ROW_ID, table: S_CONTACT}}
    attachment: *file
    columns: *columns

  S_OPTY_ATT:
    description: A file or link attached to an opportunity
    key: [PAR_ROW_ID, FILE_NAME, FILE_EXT]
    references: {PAR_ROW_ID: {columns: PAR_ROW_ID, table: S_OPTY}}
    attachment: *file
    columns: *columns

  S_SR_ATT:
    description: A file or link attached to a service request
    key: [PAR_ROW_ID, FILE_NAME, FILE_EXT]
    references: {PAR_ROW_ID: {columns: PAR_ROW_ID, table: S_SRV_REQ}}
    attachment: *file
    columns: *columns

interfaces:
  EIM_ACCNT_DTL: {children: {S_ACCNT_ATT: {prefix: ATT_}}}
  EIM_CON_DTL: {children: {S_CONTACT_ATT: {prefix: ATT_}}}
  EIM_OPTY_DTL: {children: {S_OPTY_ATT: {prefix: ATT_}}}
  EIM_SR_DTL: {children: {S_SR_ATT: {prefix: ATT_}}}
