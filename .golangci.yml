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
      ignore-rules: [pluigns]
    exhaustive:
      default-signifies-exhaustive: true
    depguard:
      rules:
        # Imports run one way: cli, workflow, then the packages with one job.
        command-line-libraries:
          files: ["**/orchestrator/**", "!**/internal/cli/**"]
          deny:
            - {pkg: github.com/spf13, desc: only the package cli parses command lines}
        cluster-libraries:
          files: ["**/orchestrator/**", "**/inventory/**", "!**/internal/driver/kube/**", "!**/internal/driver/helm/**", "!**/internal/cluster/kata/**", "!**/internal/cluster/health/**"]
          deny:
            - {pkg: k8s.io, desc: it is slow to link; go through the package kube}
            - {pkg: helm.sh, desc: it is slow to link; go through the package helm}
        downwards-only:
          files: ["**/orchestrator/internal/**", "!**/internal/cli/**"]
          deny:
            - {pkg: kud/orchestrator/internal/cli, desc: imports run downwards}
            - {pkg: kud/orchestrator/internal/workflow, desc: imports run downwards}
            - {pkg: kud/orchestrator/internal/ui, desc: report through events}
            - {pkg: kud/tests/, desc: the product knows nothing of the lab}
        pure-planner:
          files: ["**/internal/plan/**"]
          deny:
            - {pkg: os, desc: the planner does no I/O}
            - {pkg: net, desc: the planner does no I/O}
            - {pkg: kud/orchestrator/internal/driver/kube$, desc: the planner does no I/O}
formatters:
  enable: [gofmt]
