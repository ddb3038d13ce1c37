version: "2"

run:
  timeout: 15m
  build-tags: [frameworks, github, recipes]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, lll, misspell, revive, unconvert, unparam]

  settings:
    # The exclusions below say where each of these holds.
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$', msg: pure code is told the time}
        - {pattern: '^fault\.Newf$', msg: the core speaks through package msg}

    lll: {line-length: 120, tab-width: 4}

    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: indent-error-flow
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming

    staticcheck:
      # Beside the defaults: ST1005, since errors are shown to people as sentences; QF, which are matters of taste.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF*]

    # Imports point one way: cmd → handlers → web → ops → worker → checks, history → store → lifecycle → limits, approvals → internal.
    # Tests may reach up, to build what they exercise.
    depguard:
      rules:
        handlers:
          files: ["${base-path}/handlers/**", "!$test"]
          deny:
            - {pkg: github.com/countersign/countersign/cmd, desc: imports point from cmd to handlers}
            - {pkg: github.com/countersign/countersign/ops/worker, desc: handlers cannot send}
            - {pkg: github.com/countersign/countersign/ops/store, desc: handlers change nothing but through ops}
            - {pkg: github.com/countersign/countersign/internal/target/, desc: handlers cannot reach targets}
            - {pkg: github.com/countersign/countersign/internal/outbound, desc: handlers cannot reach targets}
            - {pkg: github.com/countersign/countersign/internal/pg, desc: handlers hold no SQL}
            - {pkg: database/sql, desc: handlers hold no SQL}
            - {pkg: github.com/jmoiron/sqlx, desc: handlers hold no SQL}
            - {pkg: github.com/lib/pq, desc: handlers hold no SQL}
            - {pkg: github.com/pressly/goose, desc: handlers hold no SQL}
        web:
          files: ["${base-path}/web/**", "!$test"]
          deny:
            - {pkg: github.com/countersign/countersign/cmd, desc: web only draws what it is given}
            - {pkg: github.com/countersign/countersign/handlers, desc: web only draws what it is given}
            - {pkg: github.com/countersign/countersign/ops/worker, desc: web only draws what it is given}
            - {pkg: github.com/countersign/countersign/ops/store, desc: web only draws what it is given}
            - {pkg: database/sql, desc: web does no I/O}
            - {pkg: github.com/jmoiron/sqlx, desc: web does no I/O}
            - {pkg: github.com/lib/pq, desc: web does no I/O}
            - {pkg: github.com/labstack/echo, desc: web does no I/O}
            - {pkg: net$, desc: web does no I/O}
            - {pkg: net/http, desc: web does no I/O}
            - {pkg: os, desc: web does no I/O}
        # An area of the console imports only the shared packages.
        areas:
          files: ["${base-path}/web/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/countersign/countersign/web, desc: "areas do not import each other; share it through ui, content or explain"}
          allow:
            - github.com/countersign/countersign/web/chart
            - github.com/countersign/countersign/web/content
            - github.com/countersign/countersign/web/editor
            - github.com/countersign/countersign/web/explain
            - github.com/countersign/countersign/web/internal
            - github.com/countersign/countersign/web/ui
        ops:
          files: ["${base-path}/ops/**", "!$test"]
          deny:
            - {pkg: github.com/countersign/countersign/cmd, desc: ops lies below cmd}
            - {pkg: github.com/countersign/countersign/handlers, desc: ops lies below handlers}
            - {pkg: github.com/countersign/countersign/web, desc: ops lies below web}
            - {pkg: github.com/countersign/countersign/internal/target/, desc: ops knows targets only through their interface}
            - {pkg: github.com/countersign/countersign/internal/outbound, desc: ops knows targets only through their interface}
            - {pkg: github.com/labstack/echo, desc: authorization and audit happen below HTTP}
        # Pure code, and the packages of values that it uses, may import only each other and these.
        pure:
          files:
            - "${base-path}/approvals/**"
            - "${base-path}/ops/lifecycle/**"
            - "${base-path}/ops/limits/**"
            - "${base-path}/internal/audit/chain/**"
            - "${base-path}/internal/fault/**"
            - "${base-path}/internal/identity/**"
            - "${base-path}/internal/msg/**"
            - "!$test"
          list-mode: strict
          allow:
            - github.com/countersign/countersign/approvals
            - github.com/countersign/countersign/internal/audit/chain
            - github.com/countersign/countersign/internal/fault
            - github.com/countersign/countersign/internal/identity
            - github.com/countersign/countersign/internal/jsondata
            - github.com/countersign/countersign/internal/msg
            - github.com/countersign/countersign/internal/target$
            - github.com/countersign/countersign/ops/limits
            - github.com/go-json-experiment/json
            - github.com/google/uuid
            - github.com/shopspring/decimal
            - bytes
            - cmp
            - crypto/hmac
            - crypto/rand
            - crypto/sha256
            - encoding
            - errors
            - fmt
            - maps
            - math
            - net/url
            - regexp
            - runtime/debug
            - slices
            - strconv
            - strings
            - time
            - unicode
        sql:
          files:
            - "${base-path}/ops/**"
            - "!${base-path}/ops/store/**"
            - "!${base-path}/ops/history/**"
            - "!${base-path}/ops/service.go" # It only hands the pool on.
            - "!$test"
          deny:
            - {pkg: github.com/countersign/countersign/internal/pg, desc: SQL lives in the store and the read models}
            - {pkg: github.com/lib/pq, desc: SQL lives in the store and the read models}
            - {pkg: database/sql, desc: SQL lives in the store and the read models}
        storage:
          files: ["${base-path}/ops/store/**", "${base-path}/ops/history/**", "!$test"]
          deny:
            - {pkg: github.com/countersign/countersign/ops/worker, desc: storage lies below the worker}
            - {pkg: github.com/countersign/countersign/ops/checks, desc: storage makes no checks}
        store:
          files: ["${base-path}/ops/store/**", "!$test"]
          deny:
            - {pkg: github.com/countersign/countersign/ops/history$, desc: history reads through the store}
        testing:
          files:
            - "!$test"
            - "!${base-path}/e2e/**"
            - "!${base-path}/bench/**"
            - "!${base-path}/internal/testing/**"
            - "!${base-path}/internal/demo/shop/**" # It loses the answer to a COMMIT with pgrelay.
          deny:
            - {pkg: github.com/countersign/countersign/internal/testing, desc: it is for tests only}
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/testing/**", "!$test"]
          deny:
            - {pkg: github.com/countersign/countersign/cmd, desc: internal is the lowest layer}
            - {pkg: github.com/countersign/countersign/handlers, desc: internal is the lowest layer}
            - {pkg: github.com/countersign/countersign/web, desc: internal is the lowest layer}
            - {pkg: github.com/countersign/countersign/ops, desc: internal is the lowest layer}
            - {pkg: github.com/countersign/countersign/approvals, desc: internal is the lowest layer}

  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - {linters: [forbidigo], text: 'time\.', path-except: '^(approvals|ops/lifecycle|ops/limits)/'}
      - {linters: [forbidigo], text: 'fault\.Newf', path-except: '^(approvals|ops|internal/catalog|internal/target)/'}
      # Test helpers take arguments for the reader's sake, and close bodies on the caller's behalf.
      - path: _test\.go$
        linters: [bodyclose, unparam]
      - {linters: [lll], path: '_test\.go$|(^|/)(e2e|bench|internal/testing)/'}
      # A message stays whole, so that it can be searched for: any that msg defines, and any string of 60 characters.
      - {linters: [lll], path: ^internal/msg/, source: '= define'}
      - linters: [lll]
        source: '^([^"`]|"(\\.|[^"\\])*"|`[^`]*`)*("(\\.|[^"\\]){60,}"|`[^`]{60,}`)'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/countersign/countersign]
