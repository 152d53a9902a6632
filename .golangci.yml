---
version: "2"
run:
  build-tags: [lab]
  timeout: 30m
linters:
  default: standard
  enable: [depguard, errorlint, exhaustive, misspell, nilerr, revive, unconvert]
  settings:
    misspell:
      ignore-rules: [pluigns, verison]
    exhaustive:
      default-signifies-exhaustive: true
    depguard:
      rules:
        # The layers of docs/architecture.md, from the top. Each rule exempts those who may import its packages.
        commands:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/cli/**"
          deny:
            - {pkg: kud/orchestrator/internal/cli, desc: imports run downwards}
            - {pkg: kud/orchestrator/internal/command, desc: imports run downwards}
            - {pkg: kud/orchestrator/internal/ui, desc: imports run downwards}
            - {pkg: github.com/spf13, desc: only the package cli parses command lines}
        steps:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/command/**"
            - "!**/internal/steps/*_test.go"
          deny:
            - {pkg: kud/orchestrator/internal/steps, desc: no step imports another}
        loading:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/cli/**"
            - "!**/internal/command/**"
            - "!**/internal/steps/preflight/**"
            - "!**/internal/steps/*_test.go"
          deny:
            - {pkg: kud/orchestrator/internal/load, desc: a step gets only what it uses}
        cluster:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/command/**"
            - "!**/internal/steps/**"
            - "!**/internal/cluster/**"
          deny:
            - {pkg: kud/orchestrator/internal/cluster, desc: imports run downwards}
        many-clusters:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/cli/**"
            - "!**/internal/ui/**"
            - "!**/internal/command/**"
          deny:
            - {pkg: kud/orchestrator/internal/pool, desc: imports run downwards}
            - {pkg: kud/orchestrator/internal/bundle, desc: imports run downwards}
        engine:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/cli/**"
            - "!**/internal/command/**"
            - "!**/internal/steps/**"
            - "!**/internal/cluster/**"
            - "!**/internal/pool/**"
          deny:
            - {pkg: kud/orchestrator/internal/engine, desc: imports run downwards}
        planner:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/cli/**"
            - "!**/internal/ui/**"
            - "!**/internal/command/**"
            - "!**/internal/steps/**"
            - "!**/internal/load/**"
            - "!**/internal/cluster/**"
            - "!**/internal/engine/**"
            - "!**/internal/report/**"
            - "!**/internal/plan/**"
            - "!$test"
          deny:
            - {pkg: kud/orchestrator/internal/plan, desc: imports run downwards}
            - {pkg: kud/orchestrator/internal/report, desc: imports run downwards}
        checks:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/cli/**"
            - "!**/internal/command/**"
            - "!**/internal/steps/**"
            - "!**/internal/load/**"
            - "!**/internal/cluster/**"
            - "!**/internal/plan/**"
            - "!**/internal/validate/**"
          deny:
            - {pkg: kud/orchestrator/internal/validate, desc: imports run downwards}
        # With the rules above, this keeps Helm and client-go out of ui, plan and all below.
        slow-drivers:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/command/**"
            - "!**/internal/steps/**"
            - "!**/internal/load/**"
            - "!**/internal/cluster/**"
            - "!**/internal/driver/helm/**"
            - "!**/internal/bundle/*_test.go"
          deny:
            - {pkg: kud/orchestrator/internal/driver/kube, desc: it is slow to link}
            - {pkg: kud/orchestrator/internal/driver/helm, desc: it is slow to link}
        cluster-libraries:
          files:
            - "**/orchestrator/internal/**"
            - "!**/internal/driver/kube/**"
            - "!**/internal/driver/helm/**"
            - "!**/internal/cluster/kata/**"
            - "!**/internal/cluster/health/**"
            - "!**/internal/validate/rendered/**"
            - "!**/internal/steps/*_test.go"
            - "!**/internal/cluster/*_test.go"
          deny:
            - {pkg: k8s.io, desc: go through the package kube or helm}
            - {pkg: helm.sh, desc: go through the package kube or helm}
        foundations:
          files: ["**/internal/bom/**", "**/internal/event/**", "**/internal/finding/**", "**/internal/redact/**"]
          list-mode: lax
          allow: [kud/orchestrator/internal/finding, kud/orchestrator/internal/kubespray]
          deny:
            - {pkg: kud/orchestrator, desc: every other package imports these}
        pure-planner:
          files: ["**/internal/plan/**", "!$test"]
          deny:
            - {pkg: os, desc: the planner does no I/O}
            - {pkg: net, desc: the planner does no I/O}
            - {pkg: kud/orchestrator/internal/validate/rendered, desc: it links client-go}
        no-lab:
          files: ["**/orchestrator/**", "**/inventory/**", "**/cmd/kud/**"]
          deny:
            - {pkg: kud/tests/, desc: the product knows nothing of the lab}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
