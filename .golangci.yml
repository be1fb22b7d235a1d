version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - makezero
    - modernize
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    # The direction of imports, as docs/architecture.md draws it.
    depguard:
      rules:
        sandbox-side:
          files:
            - "**/internal/crate/**"
            - "**/crate-{allow,diff,exec,plan,scrub}/*.go"
            - "**/pkg/{doctor,history,plan,planner,prefix,record,review,run,scrub,snapshot,workspace}/**"
          deny:
            - { pkg: example.com/crate/internal/quellis, desc: the sandbox works without the guard }
            - { pkg: example.com/crate/pkg/evidence, desc: the sandbox works without the guard }
            - { pkg: example.com/crate/pkg/hook, desc: the sandbox works without the guard }
            - { pkg: example.com/crate/pkg/pack, desc: the sandbox works without the guard }
            - { pkg: example.com/crate/pkg/pretool, desc: the sandbox works without the guard }
            - { pkg: example.com/crate/pkg/replay, desc: the sandbox works without the guard }
            - { pkg: example.com/crate/pkg/stop, desc: the sandbox works without the guard }
            - { pkg: example.com/crate/pkg/wiring, desc: the sandbox works without the guard }
        guard-side:
          files:
            - "**/internal/quellis/**"
            - "**/quellis-{evidence,pretool,stop}/*.go"
            - "**/pkg/{evidence,hook,pack,pretool,replay,stop,wiring}/**"
          deny:
            - { pkg: example.com/crate/internal/crate/sandbox, desc: "the guard reads the sandbox's records, and runs nothing" }
            - { pkg: example.com/crate/internal/crate/proxy, desc: "the guard reads the sandbox's records, and runs nothing" }
            - { pkg: example.com/crate/internal/crate/track, desc: "the guard reads the sandbox's records, and runs nothing" }
            - { pkg: example.com/crate/pkg/run$, desc: "the guard reads the sandbox's records, and runs nothing" }
        shared:
          files:
            - "**/internal/{client,compiled,config,document,git,lex,paths,shell,testtree,text,tree}/**"
            - "!$test"
          list-mode: lax
          allow:
            # Plain data, which a copy of a tree returns.
            - example.com/crate/pkg/snapshot
          deny:
            - { pkg: example.com/crate/internal/crate, desc: a shared package serves both sides and knows neither }
            - { pkg: example.com/crate/internal/quellis, desc: a shared package serves both sides and knows neither }
            - { pkg: example.com/crate/pkg, desc: a shared package serves both sides and knows neither }
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Close, Remove and printing, whose errors have no one to go to.
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
