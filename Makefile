# `make` builds and vets, and needs no network once the modules are downloaded.

PREFIX  ?= /usr/local
BIN     ?= bin
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

# The commits whose API and stored files every later one must honour.
RELEASES := 6ccfc27

TOOLS    := $(patsubst %/main.go,./%,$(wildcard crate-*/main.go quellis-*/main.go))
SCRIPTS  := $(wildcard scripts/*)
PROGRAMS := $(addprefix $(BIN)/,$(notdir $(TOOLS) $(SCRIPTS)))
LDFLAGS   = -s -w -X example.com/crate/pkg/cli.version=$(VERSION)

export CGO_ENABLED := 0

.PHONY: all build vet test e2e compat lint cross demo install uninstall bench dist schemas qemu clean

all: build vet

# Without go.work, so that building needs none of the test module's downloads.
# It downloads what vet needs too, so that a later `make` works in the sandbox.
build: $(addprefix $(BIN)/,$(notdir $(SCRIPTS)))
	@mkdir -p $(BIN)
	GOWORK=off go mod download
	GOWORK=off go build -ldflags '$(LDFLAGS)' -o $(BIN)/ $(TOOLS)

$(BIN)/%: scripts/%
	@mkdir -p $(BIN)
	install -m 755 $< $@

vet:
	GOWORK=off go vet ./...

# -count=1: Go's test cache can't see that the built tools changed.
# The umask lets tests that drop root read their own files.
test:
	umask 022 && go test -count=1 work

# Adds the tests that download real clients and packages.
e2e:
	umask 022 && CRATE_TEST_E2E=1 go test -count=1 -timeout 1h ./e2e/...

# Builds each release, runs apidiff against it, and opens what it stores.
compat:
	umask 022 && CRATE_TEST_RELEASES='$(RELEASES)' go test -count=1 ./e2e/compat

# golangci-lint's shared cache names files in other checkouts, and misses their nolint comments once they are gone.
lint:
	GOLANGCI_LINT_CACHE="$(CURDIR)/.lint-cache" golangci-lint run ./... ./e2e/...
	git grep -lE '^#!.*[/ ](ba)?sh$$' -- ':!*.go' ':!*.txtar' ':!*.md' | xargs shellcheck

cross:
	for os in linux darwin; do for arch in amd64 arm64; do \
		GOOS=$$os GOARCH=$$arch go build ./... || exit; \
	done; done

demo: build
	e2e/demo/run $(BIN)

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 $(PROGRAMS) "$(DESTDIR)$(PREFIX)/bin"

uninstall:
	cd "$(DESTDIR)$(PREFIX)/bin" && rm -f $(notdir $(PROGRAMS))

# ROWS picks rows by name: make bench ROWS='start pretool'
bench: build
	dir=$$(mktemp -d /var/tmp/crate-bin-XXXXXX) && trap 'rm -rf "$$dir"' EXIT && install -m 755 $(PROGRAMS) "$$dir" && \
		go run ./e2e/bench --bin "$$dir" $(ROWS)

# PLATFORMS narrows the four: make dist PLATFORMS=linux/amd64
dist: build
	rm -rf dist
	go run ./e2e/dist --release $(VERSION) --bin $(BIN) --out dist $(if $(PLATFORMS),--platforms $(PLATFORMS))

schemas:
	go run ./e2e/schemas

qemu: build
	e2e/qemu/run $(BIN)

clean:
	rm -rf bin dist
