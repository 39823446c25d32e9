# A whole migration from the files of an old CRM, which stay as they are. From the project's root:
#
#   go run ./examples/migration        # generates data/
#   eim init
#   eim pipeline examples/migration/migration.yaml --dry-run
#   eim pipeline examples/migration/migration.yaml
#   eim undo 1
steps:
  # Imports that follow each other run in load order, however they are written.
  - import: {table: products, file: data/products.csv}
  - import:
      table: accounts
      file: data/accounts.csv
      map: {Parent: PAR_ACCNT_NAME}

  # The contacts go through the interface table and an IFB job.
  - load:
      table: contacts
      file: data/contacts.csv
      batch: 100
      batch_size: 200
      overwrite: true
      error_limit: 10
  - invoke: {file: contacts.ifb}
  - read:
      outputs:
        - {status: errors, output: data/contacts-failed.csv}
        - {status: ok, output: data/contacts-done.csv}

  # The old system misspelt a product, wrote "tbd" for some amounts, and lost an account.
  - import:
      table: opportunities
      file: data/opportunities.csv
      replace: {PROD_NAME: {PumpPro: Pump Pro}}
      null: tbd
      create_missing: accounts
      rejects: data/opportunities-failed.csv

  - export:
      table: opportunities
      where: STAGE_CD = 'Won'
      columns: [OPTY_NAME, OPTY_ACCNT_NAME, PROD_NAME, OPTY_SUM_REVN_AMT]
      output: data/won.xlsx
