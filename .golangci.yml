version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Errors from Close, Flush, Remove and printing may go unchecked.
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  tests: true
  allow-parallel-runners: true
