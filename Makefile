GO ?= go
export CGO_ENABLED := 0
export GOFLAGS := -trimpath $(shell $(GO) env GOFLAGS)

# On a new machine, most of the tests' time goes into compiling libraries that they hardly run, so those are not optimised.
# QUICK=1 compiles so for every target, which then all share one build.
BULKY := $(addprefix github.com/,andybalholm apache/arrow-go/v18/arrow dgraph-io goccy jackc nats-io ncruces pingcap prometheus) \
	golang.org/x gonum.org google.golang.org
QUICK_FLAGS := -gcflags=all=-dwarf=false $(foreach path,$(BULKY),'-gcflags=$(path)/...=-dwarf=false -N -l')
ifdef QUICK
GOFLAGS += $(QUICK_FLAGS)
else
test test-all docs: GOFLAGS += $(QUICK_FLAGS)
endif

VERSION ?= $(or $(shell git describe --tags --always --dirty 2>/dev/null),devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# For apicheck: the commit whose API must still be there.
BASE ?= $(shell git describe --tags --abbrev=0 2>/dev/null)
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(CURDIR)/.tools/apidiff-$(APIDIFF_VERSION)/apidiff

# For bench. BENCHFLAGS takes the flags that `go run ./bench -h` lists.
ROWS ?= 10000000
RUNS ?= 5

LINT_VERSION := v2.15.0
LINT := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

# DuckDB is $DUCKDB, else the one on PATH, else a copy that is installed on demand.
DUCKDB_VERSION := 1.5.1
OWN_DUCKDB := $(CURDIR)/.tools/duckdb-$(DUCKDB_VERSION)
PEER := $(or $(DUCKDB),$(shell command -v duckdb),$(OWN_DUCKDB)/bin/duckdb)

# Flink is $FLINK_HOME, else a copy that is installed on demand.
FLINK_VERSION := 2.1.0
OWN_FLINK := $(CURDIR)/.tools/flink-$(FLINK_VERSION)
FLINK := $(or $(FLINK_HOME),$(OWN_FLINK))
RUNNER := adapters/target/internal/flink/runner

# Installs the Debian packages in the shell's variable missing.
define INSTALL
if [ -z "$$missing" ]; then :; \
elif command -v apt-get >/dev/null; then \
	root=; [ "$$(id -u)" = 0 ] || root=sudo; \
	$$root apt-get update -qq && $$root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $$missing; \
else \
	echo "This needs what these Debian packages have:$$missing" >&2; exit 1; \
fi
endef

.PHONY: build dist apicheck docs demo cluster-demo test test-all lint race bench bench-live bench-cluster duckdb servers avr flink flink-runner clean

build:
	$(GO) build -ldflags '-X main.release=$(VERSION)' -o bin/moteql ./cmd/moteql

dist:
	rm -rf dist
	$(GO) run ./internal/release -out dist -version '$(VERSION)' $(PLATFORMS)

# apidiff lists the changes that would break a program, and succeeds all the same.
apicheck: $(APIDIFF)
	@[ -n "$(BASE)" ] || { echo "There is no tag to compare with. Name a commit, as in make apicheck BASE=main." >&2; exit 1; }
	@set -e; old=$$(mktemp -d); trap 'rm -rf "$$old"' EXIT; module=$$($(GO) list -m); \
	git archive -o "$$old/tree.tar" "$(BASE)"; \
	(cd "$$old" && tar xf tree.tar && "$(APIDIFF)" -m -w api "$$module"); \
	"$(APIDIFF)" -m -incompatible "$$old/api" "$$module" >"$$old/breaks" 2>"$$old/log" || { cat "$$old/log" >&2; exit 1; }; \
	if [ -s "$$old/breaks" ]; then echo "These changes break programs that worked at $(BASE):"; cat "$$old/breaks"; exit 1; fi; \
	echo "All of the API of $(BASE) is still there."

$(APIDIFF):
	GOBIN="$(@D)" $(GO) install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

demo: build
	@cat examples/heat/heat.sql
	@echo
	bin/moteql --format table run examples/heat/heat.sql
	@echo
	@echo "Five-minute means over the 24 motes of examples/greenhouse, simulated for three hours:"
	bin/moteql --format table run examples/greenhouse/network.sql examples/greenhouse/compare.sql

cluster-demo: build
	examples/cluster/demo.sh

# -short makes fewer random cases and leaves out the slowest tests, and lint has go vet.
test:
	GOGC=400 GOMEMLIMIT=2GiB $(GO) test -short -vet=off ./...

# Tests that need DuckDB, Flink, Mosquitto, PostgreSQL, git or a C compiler fail here, where `make test` would skip them.
test-all: duckdb servers avr flink
	FLINK_HOME="$(FLINK)" DUCKDB="$(PEER)" MOTEQL_TEST_ALL=1 $(GO) test -vet=off -timeout 20m ./...

# Brings the manual's generated tables, its picture and its examples' results up to date.
docs:
	$(GO) test ./docs -rewrite
	$(GO) test ./cmd/moteql -run 'TestTutorial|TestManual' -rewrite

lint: $(LINT)
	$(GO) vet ./...
	$(LINT) run ./...

# The race detector needs a C compiler. The tag turns on Arrow's own checks.
race:
	CGO_ENABLED=1 $(GO) test -race -short -tags assert ./...

bench: build duckdb
	$(GO) run ./bench -moteql bin/moteql -duckdb "$(PEER)" $(if $(wildcard $(FLINK)/lib),-flink "$(FLINK)") -rows $(ROWS) -runs $(RUNS) $(BENCHFLAGS)

bench-live: build servers
	$(GO) run ./bench/live -moteql bin/moteql $(BENCHFLAGS)

bench-cluster:
	$(GO) test ./cmd/moteql -run '^$$' -bench . -benchtime 5x

clean:
	rm -rf bin dist .tools bench/data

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

# conda-forge has Flink in two packages, whose folders make one Flink when put together.
flink:
	@if [ -d "$(FLINK)/lib" ]; then :; \
	elif [ -n "$(FLINK_HOME)" ]; then \
		echo "FLINK_HOME is $(FLINK_HOME), which has no folder lib." >&2; exit 1; \
	elif command -v micromamba >/dev/null; then \
		set -e; parts="$(OWN_FLINK).parts"; rm -rf "$$parts"; \
		micromamba create -q -y -p "$$parts" -c conda-forge --no-deps apache-flink=$(FLINK_VERSION) apache-flink-libraries=$(FLINK_VERSION); \
		for python in "$$parts"/lib/python3.*/site-packages/pyflink; do cp -R "$$python/bin" "$$python/conf" "$$parts/pyflink"; break; done; \
		mkdir -p "$$parts/pyflink/log"; mv "$$parts/pyflink" "$(OWN_FLINK)"; rm -rf "$$parts"; \
	else \
		echo "This needs Flink $(FLINK_VERSION). Name its folder in FLINK_HOME," >&2; \
		echo "or install micromamba, with which make fetches it into .tools/." >&2; exit 1; \
	fi
	@missing=; command -v java >/dev/null || missing=" default-jre-headless"; $(INSTALL)

# The jar is committed, so that building MoteQL needs no JDK. It has its source, by which a test tells that it is up to date.
flink-runner: flink
	rm -rf .tools/runner && mkdir -p .tools/runner && cp -R $(RUNNER)/moteql .tools/runner
	javac --release 11 -proc:none -cp "$(FLINK)/lib/*" .tools/runner/moteql/*.java
	cd .tools/runner && jar --create --file "$(CURDIR)/$(RUNNER)/runner.jar" --main-class moteql.Runner --date 2000-01-01T00:00:00Z moteql/*

# The tests start private copies of the servers, on loopback.
servers:
	@missing=; PATH="$$PATH:/usr/sbin"; \
	command -v git >/dev/null || missing=" git"; \
	command -v mosquitto >/dev/null || missing="$$missing mosquitto"; \
	command -v mosquitto_sub >/dev/null || missing="$$missing mosquitto-clients"; \
	command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$$missing postgresql"; \
	$(INSTALL)

avr:
	@missing=; \
	command -v gcc >/dev/null || missing="$$missing gcc libc6-dev"; \
	echo '#include <avr/io.h>' | avr-gcc -mmcu=atmega128 -E - >/dev/null 2>&1 || missing="$$missing gcc-avr avr-libc"; \
	printf '#include <simavr/sim_avr.h>\n#include <libelf.h>\n' | gcc -E - >/dev/null 2>&1 || missing="$$missing simavr libsimavr-dev libelf-dev"; \
	$(INSTALL)
