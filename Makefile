GO ?= go
export CGO_ENABLED := 0

# For bench. BENCHFLAGS takes the flags that `go run ./bench -h` lists.
ROWS ?= 10000000
RUNS ?= 3

LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

# DuckDB is $DUCKDB, else the one on PATH, else a copy that is installed on demand.
DUCKDB_VERSION := 1.5.1
OWN_DUCKDB := $(CURDIR)/.tools/duckdb-$(DUCKDB_VERSION)
PEER := $(or $(DUCKDB),$(shell command -v duckdb),$(OWN_DUCKDB)/bin/duckdb)

.PHONY: build demo cluster-demo test test-all lint race bench bench-live bench-cluster duckdb servers clean

build:
	$(GO) build -o bin/moteql ./cmd/moteql

demo: build
	@cat examples/heat/heat.sql
	@echo
	bin/moteql --format table run examples/heat/heat.sql
	@echo
	@echo "Five-minute means over the 24 motes of examples/greenhouse, simulated for three hours:"
	bin/moteql --format table run examples/greenhouse/network.sql examples/greenhouse/compare.sql

cluster-demo: build
	examples/cluster/demo.sh

test:
	$(GO) test ./...

# Tests that need DuckDB, Mosquitto or PostgreSQL fail here, where `make test` would skip them.
test-all: duckdb servers
	DUCKDB="$(PEER)" MOTEQL_TEST_ALL=1 $(GO) test -timeout 20m ./...

lint: $(LINT)
	$(GO) vet ./...
	$(LINT) run ./...

# The race detector needs a C compiler. The tag turns on Arrow's own checks, and -short makes fewer random cases.
race:
	CGO_ENABLED=1 $(GO) test -race -short -tags assert ./...

bench: build duckdb
	$(GO) run ./bench -moteql bin/moteql -duckdb "$(PEER)" -rows $(ROWS) -runs $(RUNS) $(BENCHFLAGS)

bench-live: build servers
	$(GO) run ./bench/live -moteql bin/moteql $(BENCHFLAGS)

bench-cluster:
	$(GO) test ./cmd/moteql -run '^$$' -bench . -benchtime 5x

clean:
	rm -rf bin .tools bench/data

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

duckdb:
	@if command -v "$(PEER)" >/dev/null; then :; \
	elif [ -n "$(DUCKDB)" ]; then \
		echo "DUCKDB is $(DUCKDB), which is not a program." >&2; exit 1; \
	elif command -v micromamba >/dev/null; then \
		micromamba create -q -y -p "$(OWN_DUCKDB)" -c conda-forge duckdb-cli=$(DUCKDB_VERSION); \
	else \
		echo "This needs DuckDB $(DUCKDB_VERSION). Put its duckdb program on PATH or name it in DUCKDB," >&2; \
		echo "or install micromamba, with which make fetches it into .tools/." >&2; exit 1; \
	fi

# The tests start private copies of these, on loopback.
servers:
	@missing=; PATH="$$PATH:/usr/sbin"; \
	command -v mosquitto >/dev/null || missing="$$missing mosquitto"; \
	command -v mosquitto_sub >/dev/null || missing="$$missing mosquitto-clients"; \
	command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$$missing postgresql"; \
	if [ -z "$$missing" ]; then :; \
	elif command -v apt-get >/dev/null; then \
		root=; [ "$$(id -u)" = 0 ] || root=sudo; \
		$$root apt-get update -qq && $$root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $$missing; \
	else \
		echo "This needs these packages' programs on PATH:$$missing" >&2; exit 1; \
	fi
