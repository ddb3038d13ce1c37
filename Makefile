# .ci/tools puts programs here, and e2e/internal/programs looks here.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/countersign-tools/conda/bin
GOLANGCI_LINT = $(or $(wildcard $(TOOLS)/golangci-lint),golangci-lint)
MYPY = $(or $(wildcard $(TOOLS)/mypy),mypy)
RUFF = $(or $(wildcard $(TOOLS)/ruff),ruff)
PYTHON = $(or $(wildcard $(TOOLS)/python3),python3)

# End-to-end tests mostly wait, so more of them run at once than there are cores:
# JOBS packages, and PARALLEL tests in each.
JOBS ?= 3
PARALLEL ?= 3
TIMEOUT ?= 40m
PACKAGES ?=
TESTFLAGS ?=
FUZZTIME ?= 1m
SEED ?= 1
OPERATIONS ?= 10000

.PHONY: build quick test chaos fuzz bench generate screenshots lint dist

build:
	go build -o countersign ./cmd/countersign

# The compiler and the linker run faster with a larger heap, and the race detector sleeps for a second at each exit.
quick test: export GOGC = 400
quick test: export GORACE = atexit_sleep_ms=0

SHARE = go run ./e2e/internal/share
TESTED = $(patsubst $(CURDIR)/%,./%,$(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}' ./...))
MODEL_TEST := ^TestFivePromises

# These start servers of their own, or wait for timeouts.
SLOW := ./e2e/% ./internal/embeddedpg ./internal/importer/mcpjson ./internal/pg ./internal/target/% ./internal/testing/%
SMOKE_TESTS := ^TestCrashAfterTheTargetCommitted|^TestOperatorSettlesWithEvidence|^TestPlainMCPWritesOnce

# The fast unit tests, of which Go skips those that nothing has changed, and a few whole paths through the binary.
quick:
	go test -vet=off -p 4 -skip '$(MODEL_TEST)' $(filter-out $(SLOW),$(TESTED))
	$(SHARE) go test -vet=off -count=1 -run '$(SMOKE_TESTS)' ./e2e/recovery ./e2e/agents

# These take one step at a time, so the race detector would find nothing in them, and make them several times
# slower. Its own memory would also not fit under a memory cap. Packages start in the order given, slowest first.
STEPWISE := $(addprefix ./e2e/,console recipes memory clients fidelity leaks manual signin importing audit writes internal/browser) \
	$(filter ./approvals ./web/% ./ops/lifecycle ./ops/limits ./ops/renames ./ops/search ./internal/importer/openapi ./internal/expr,$(TESTED))
RACED = ./e2e/chaos ./e2e/deploy ./e2e/recovery $(filter-out $(STEPWISE),$(TESTED))
GO_TEST = go test -vet=off -count=1 -timeout $(TIMEOUT) -p $(JOBS) -parallel $(PARALLEL) $(TESTFLAGS)

ifdef PACKAGES
test: export SCRIPT = $(GO_TEST) -race $(PACKAGES)
else
test: export SCRIPT = $(GO_TEST) -race -skip '$(MODEL_TEST)' $(RACED); raced=$$?; \
	$(GO_TEST) -race=false ./ops $(STEPWISE) && exit $$raced
endif

# go test prints skips only with -v, so tests also list them in a file.
test:
	@bash .ci/tools test
	@skips=$$(mktemp) && trap 'rm -f "$$skips"' EXIT && \
	COUNTERSIGN_TEST_SKIPS=$$skips $(SHARE) sh -c "$$SCRIPT"; \
	status=$$?; \
	if [ -s "$$skips" ]; then printf '\nSKIPPED, because a program is missing:\n'; sort -u "$$skips"; fi; \
	exit $$status

# `make test` runs a short form, with the race detector. ONLY=Mixed, MCP or SQL picks one run.
chaos:
	COUNTERSIGN_CHAOS_SEED=$(SEED) COUNTERSIGN_CHAOS_OPERATIONS=$(OPERATIONS) \
		go test -count=1 -timeout $(TIMEOUT) -v -run '^TestChaos$(ONLY)' ./e2e/chaos

# Real agents do tasks with real MCP servers, directly and through Countersign. `make test` runs a short form.
# ONLY=orders or ONLY=orders/codex picks one. go test is given no package, so that it prints the table when all pass.
.PHONY: fidelity
fidelity:
	@bash .ci/tools fidelity
	COUNTERSIGN_FIDELITY=full $(SHARE) \
		go -C e2e/fidelity test -count=1 -timeout $(TIMEOUT) -parallel $(PARALLEL) -run '^TestATask/$(ONLY)' $(TESTFLAGS)

# A scripted model obeys pages that tell it to send private data out, and does honest tasks. `make test` runs a short form.
# ONLY=attack or ONLY=task/form picks some.
.PHONY: leaks
leaks:
	@bash .ci/tools fidelity
	COUNTERSIGN_LEAKS=full $(SHARE) \
		go -C e2e/leaks test -count=1 -timeout $(TIMEOUT) -parallel $(PARALLEL) -run '^TestOutsideText/$(ONLY)' $(TESTFLAGS)

# `make test` runs only the seeds. Left to itself, Go can spend the whole minute shrinking one input.
fuzz:
	grep -rE '^func Fuzz' --include=fuzz_test.go handlers internal | sed -E 's/fuzz_test.go:func (\w+).*/ \1/' | while read -r dir name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s "./$$dir" || exit; \
	done

.PHONY: client-python frameworks-python
PYTHON_SOURCES := clients/python/countersign e2e/clients/python_*.py e2e/frameworks/python
WHEEL_DIR ?= dist

# The Python package's wheel. It is built from a copy, since setuptools leaves files beside its sources.
client-python:
	@bash .ci/tools client-python
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	cp -R clients/python/pyproject.toml clients/python/README.md clients/python/countersign "$$copy" && \
	$(PYTHON) -m pip wheel --quiet --no-index --no-deps --no-build-isolation --wheel-dir "$(WHEEL_DIR)" "$$copy"

# The real openai-agents and LangGraph, with scripted models.
frameworks-python:
	@bash .ci/tools frameworks-python
	cd clients/python && $(MYPY) --strict --python-executable $(TOOLS)/../../langgraph/bin/python countersign
	go test -tags frameworks -count=1 -timeout $(TIMEOUT) -parallel $(PARALLEL) $(TESTFLAGS) ./e2e/frameworks/python

# Takes about ten minutes, and wants the machine to itself. BENCHFLAGS=-h lists its parts.
bench: export PATH := $(TOOLS)/../../bench/node_modules/.bin:$(PATH)
bench:
	@bash .ci/tools bench
	cd bench && go run . $(BENCHFLAGS)

.PHONY: client-typescript frameworks-js

# The TypeScript package, as a tarball for `npm install`.
TARBALL_DIR ?= dist
client-typescript:
	@bash .ci/tools client-typescript
	@stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && mkdir -p "$(TARBALL_DIR)" && \
	e2e/node/node_modules/.bin/tsc --project clients/typescript --outDir "$$stage/lib" && \
	cp clients/typescript/package.json clients/typescript/README.md "$$stage" && \
	npm pack --silent --offline --pack-destination "$(TARBALL_DIR)" "$$stage"

# The real OpenAI Agents and Vercel ai, with scripted models, and the MCP conformance suite.
frameworks-js: export PATH := $(TOOLS)/../../node22/bin:$(PATH)
frameworks-js:
	@bash .ci/tools frameworks-js
	go test -tags frameworks -count=1 -timeout $(TIMEOUT) -parallel $(PARALLEL) $(TESTFLAGS) ./e2e/frameworks/js

.PHONY: import-github bench-tools
GITHUB_API_VERSION := 23.0.2
GITHUB_API := $(abspath $(TOOLS)/../..)/github-api-$(GITHUB_API_VERSION).json

# Imports GitHub's own description, and serves the result. SHOTS=DIR keeps pictures of the Tools page.
import-github: $(GITHUB_API)
	@bash .ci/tools test
	COUNTERSIGN_GITHUB_API=$< COUNTERSIGN_SCREENSHOTS=$(abspath $(SHOTS)) \
		go test -tags github -count=1 -timeout $(TIMEOUT) -v -run GitHub ./e2e/importing

$(GITHUB_API):
	@stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && cd "$$stage" && \
	tar -xzf "$$(npm pack --silent @octokit/openapi@$(GITHUB_API_VERSION))" package/generated/api.github.com.json && \
	mkdir -p "$(@D)" && mv package/generated/api.github.com.json "$@"

# The recipes against Request Tracker, the Playwright server, stripe-mock, and what GitHub, Slack and Atlassian publish.
.PHONY: recipes
recipes: $(GITHUB_API)
	@bash .ci/tools recipes fidelity
	COUNTERSIGN_GITHUB_API=$< $(SHARE) \
		go test -tags recipes -count=1 -timeout $(TIMEOUT) -parallel $(PARALLEL) -run '^Test(Real|Published)' $(TESTFLAGS) ./e2e/recipes

# What a thousand tools cost, beside ten.
bench-tools:
	go test -run '^$$' -bench Call -benchtime 2000x ./e2e/importing
	go test -run '^$$' -bench 'List|Start' -benchtime 10x ./e2e/importing

generate:
	go tool templ generate

# The manual's pictures. SHOTS=DIR keeps those of every page, theme and width.
screenshots:
	@bash .ci/tools test
	@shots=$(abspath $(SHOTS)); \
	if [ -z "$$shots" ]; then shots=$$(mktemp -d) && trap 'rm -rf "$$shots"' EXIT; fi; \
	mkdir -p "$$shots" docs/images && \
	COUNTERSIGN_SCREENSHOTS=$$shots go test -count=1 -run TestBrowserPages ./e2e/console && \
	for page in inbox refund unknown; do cp "$$shots/$$page-light-1200.png" docs/images/$$page.png || exit; done

# The linter's cache holds full paths, and its rules go by path, so each checkout needs a cache of its own.
lint: export GOLANGCI_LINT_CACHE = $(abspath $(TOOLS)/../..)/lint$(CURDIR)
lint:
	@bash .ci/tools lint
	go build ./...
	$(GOLANGCI_LINT) run ./...
	cd bench && $(GOLANGCI_LINT) run ./...
	MYPYPATH=clients/python $(MYPY) --strict examples/python
	cd clients/python && $(MYPY) --strict countersign
	$(RUFF) check --no-cache --config clients/python/pyproject.toml $(PYTHON_SOURCES)
	$(RUFF) format --no-cache --config clients/python/pyproject.toml --check $(PYTHON_SOURCES)
	e2e/node/node_modules/.bin/tsc --checkJs --noEmit --project e2e/node
	e2e/node/node_modules/.bin/tsc --noEmit --project clients/typescript

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS ?= linux_amd64 linux_arm64 darwin_amd64 darwin_arm64

# Static binaries with the manual, and their checksums.
dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		name=countersign_$(VERSION)_$$platform && mkdir -p dist/$$name && \
		CGO_ENABLED=0 GOOS=$${platform%_*} GOARCH=$${platform#*_} \
			go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$$name/countersign ./cmd/countersign && \
		cp -R README*.md CHANGELOG.md CONTRIBUTING.md docs deploy examples clients dist/$$name && rm dist/$$name/examples/*.go && \
		tar -czf dist/$$name.tar.gz -C dist $$name && rm -r dist/$$name || exit; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS
