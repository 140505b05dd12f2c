version: "2"

run:
  tests: true

linters:
  default: standard
  settings:
    errcheck:
      # These have recorded the mistake already, and return it only to be given a hint.
      exclude-functions:
        - (*github.com/moteql/moteql/sql/internal/syntax.Error).WithHint
        - (*github.com/moteql/moteql/sql/internal/cql.parser).fail
        - (*github.com/moteql/moteql/sql/internal/cql.parser).failAt
        - (*github.com/moteql/moteql/sql/internal/cql.parser).expected
        - (*github.com/moteql/moteql/sql/internal/bind.binder).fail
        - (*github.com/moteql/moteql/sql/internal/bind.binder).failWith

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
