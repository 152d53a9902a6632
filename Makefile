# One set of build flags everywhere, so that Go's cache is shared.
export CGO_ENABLED := 0

TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kud-dev
GOLANGCI_VERSION := v2.12.2
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
ACTIONLINT_VERSION := v1.7.12
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/actionlint
NFPM_VERSION := v2.48.0
NFPM := $(TOOLS)/nfpm-$(NFPM_VERSION)/nfpm
LINTERS := $(TOOLS)/linters-$(firstword $(shell cksum tests/lint-requirements.txt))
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env env "PATH=$$PATH")
SCRIPTS = .ci/run $(shell find examples orchestrator packaging playbooks tests -name '*.sh')
# On cgroup v2, the lab needs a cgroup to itself.
SCOPE := $(if $(wildcard /sys/fs/cgroup/cgroup.controllers),systemd-run --quiet --scope --property=Delegate=yes)
# The scenarios of make e2e. docs/verification.md has their times.
SET ?= full
full := .
quick := ^(TestRealKubespray|TestCalico)$$
SCENARIOS = $(or $(value RUN),$($(SET)),$(error SET is "$(SET)": set it to quick or full))
# Go's own stamp is missing in a git worktree, and with -buildvcs=false.
COMMIT = $(shell git describe --always --dirty --long --match 'v[0-9]*' 2>/dev/null)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build dist reference lab test race lint e2e bench demo demo-down clean

build:
	go build -ldflags "-X kud/orchestrator/internal/cli.stamp=$(COMMIT)" -o bin/kud ./cmd/kud

dist: $(NFPM)
	bash packaging/dist.sh $(NFPM) $(TARGETS)

reference:
	go run ./orchestrator/internal/cli/manual reference docs/reference

lab:
	go build -o bin/lab ./tests/lab/cmd/lab

# The tests install their own Ansible, into the cache that kud uses.
# The longest package starts first, so that the others run beside it.
test: build
	go test -count=1 ./tests/cli ./...

# The packages whose code starts goroutines or takes locks, and whose tests reach that code. The detector needs a C compiler.
CONCURRENT := bundle cluster/... driver/... engine pool redact steps steps/kubespray ui

race:
	CGO_ENABLED=1 go test -race -count=1 $(addprefix ./orchestrator/internal/,$(CONCURRENT))

e2e: build
	go test -c -tags lab -o bin/e2e.test ./tests/e2e
	cd tests/e2e && $(SUDO) $(SCOPE) ../../bin/e2e.test -test.v -test.timeout=0 -test.run='$(SCENARIOS)'

bench: build
	go build -o bin/bench ./tests/bench/install
	$(SUDO) $(SCOPE) bin/bench $(BENCH)

demo:
	@bash tests/demo/demo.sh

demo-down: lab
	$(SUDO) bin/lab down

lint: $(GOLANGCI) $(ACTIONLINT) $(LINTERS)/done
	go vet ./...
	$(GOLANGCI) run
	shellcheck --external-sources $(SCRIPTS)
	$(ACTIONLINT) .github/workflows/*.yml examples/ci/*github.yml
	$(LINTERS)/bin/ruff check playbooks tests
	$(LINTERS)/bin/ruff format --check playbooks tests
	MYPYPATH=playbooks $(LINTERS)/bin/mypy --strict --ignore-missing-imports --explicit-package-bases \
		playbooks/*_plugins playbooks/library playbooks/renderer
	PATH="$(LINTERS)/bin:$$PATH" ansible-lint --offline

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(ACTIONLINT):
	GOBIN=$(dir $@) go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

$(NFPM):
	GOBIN=$(dir $@) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)

$(LINTERS)/done:
	python3 -m venv --clear $(LINTERS)
	$(LINTERS)/bin/pip install --quiet --requirement tests/lint-requirements.txt
	touch $@

clean:
	rm -rf bin dist
