# make start WORKSPACE=dir builds CodeHands and serves that folder. ARGS adds flags, as in ARGS="--tunnel tailscale".
PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null | sed 's/^v//')

BINARY       := bin/codehands$(shell go env GOEXE)
LINT_VERSION := v2.16.0
LINT_FOLDER  := .ci/tools/golangci-lint-$(LINT_VERSION)

export CGO_ENABLED := 0
# Property tests are repeatable. RAPID_SEED=0 make test draws a new seed.
export RAPID_SEED ?= 1

# Parts of Tailscale that Funnel does without. Linked in, they cost every owner idle memory.
UNUSED_TAILSCALE := appconnectors clientmetrics dbus debug debugeventbus debugportmapper drive iptables linuxdnsfight \
	listenrawdisco logtail netlog networkmanager osrouter portmapper resolved usermetrics webclient
# Set per target, because a server that start runs would pass GOFLAGS on to its commands.
build test test-install race cross bench soak dist: export GOFLAGS := \
	$(shell go env GOFLAGS) -tags=$(shell echo $(UNUSED_TAILSCALE:%=ts_omit_%) | tr ' ' ,)

.PHONY: build start install test test-install test-tools race fuzz lint cross bench soak dist clean

build:
	go build -ldflags '-s -w -X main.release=$(VERSION)' -o $(BINARY) ./cmd/codehands

# The shell reads WORKSPACE from the environment, so spaces and quotes need no care.
start: build
	@exec $(BINARY) start $(ARGS) $${WORKSPACE:+-- "$$WORKSPACE"}

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(BINARY) "$(DESTDIR)$(PREFIX)/bin/"

test: test-tools
	go test -timeout 30m ./...

# Builds and fetches everything afresh, as a new user would, so it takes minutes.
test-install: test-tools
	go test -tags install -count 1 -timeout 30m ./cmd/dist

# The race detector multiplies memory, so the tests that bound it cannot pass there.
MEMORY_TESTS := MemoryFlat|AMillionMatches
race: export CGO_ENABLED := 1
# A race in a server that a test started must end that server, or nobody would see it.
race: export GORACE := halt_on_error=1
race: test-tools
	go build -race -o bin/race/codehands ./cmd/codehands
	CODEHANDS_TEST_BINARY="$(CURDIR)/bin/race/codehands" go test -race -timeout 60m -skip '$(MEMORY_TESTS)' ./...

FUZZTIME ?= 2m
fuzz:
	.ci/fuzz $(FUZZTIME)

test-tools: .ci/node/node_modules/.installed

.ci/%/node_modules/.installed: .ci/%/package.json
	cd $(<D) && npm install --engine-strict --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error
	touch $@

lint: $(LINT_FOLDER)
	$(LINT_FOLDER)/golangci-lint run ./...

$(LINT_FOLDER):
	GOBIN="$(CURDIR)/$@" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# With the flags of dist, to share its build cache.
cross:
	for system in linux darwin windows; do GOOS=$$system go build -trimpath ./... || exit; done

bench: test-tools .ci/bench/node_modules/.installed
	go run ./cmd/bench $(ARGS)

soak:
	go run ./cmd/soak $(ARGS)

dist:
	go run ./cmd/dist -version '$(VERSION)' $(ARGS)

clean:
	rm -rf bin dist
