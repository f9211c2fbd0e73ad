PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS = -s -w -X session-bridge/internal/app.revision=$(VERSION)
LINT_TARGETS = lint-go

.PHONY: build install uninstall demo dist fetch test test-short bench lint lint-go docs stored clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o build/bridge ./cmd/bridge

-include mk/*.mk

# iproute2 owns the name `bridge` on many Linux systems, hence the second one.
install: build
	mkdir -p "$(PREFIX)/bin"
	install -m 755 build/bridge "$(PREFIX)/bin/session-bridge"
	ln -sf session-bridge "$(PREFIX)/bin/bridge"
	"$(PREFIX)/bin/session-bridge" install

uninstall:
	"$(PREFIX)/bin/session-bridge" uninstall
	rm -f "$(PREFIX)/bin/session-bridge" "$(PREFIX)/bin/bridge"

demo: build
	@sh scripts/demo.sh

dist: build
	@sh scripts/dist.sh dist '$(LDFLAGS)'

fetch:
	@bash scripts/fetch.sh scripts/fetch/*.sh

# Two packages at a time, since each may run real editors and browsers side by side.
test: fetch
	go test -race -count=1 -p 2 -timeout 30m ./...
	@sh scripts/leftovers.sh

test-short:
	go test -short ./...

# BENCH selects by name, as in `make bench BENCH=Mesh`.
bench: fetch
	@bash scripts/fetch.sh $(wildcard scripts/fetch/bench/*.sh)
	go test -tags bench -count=1 -timeout 60m -v -run '$(BENCH)' ./bench

lint: $(LINT_TARGETS)

lint-go:
	@bash scripts/fetch.sh scripts/fetch/lint/golangci-lint.sh
	.tools/bin/golangci-lint run --allow-serial-runners
	go vet -tags bench ./...
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/bridge

docs:
	go test -count=1 ./internal/app -run TestGeneratedDocs -update
	go test -count=1 ./e2e/release -run TestTheInterfaceOnlyGrows -update

# Once for each release, after its version is set.
stored: fetch
	go test -count=1 ./e2e/release -run TestStoreThisRelease -store

clean:
	rm -rf build dist
