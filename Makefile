# hwcache needs Go and a C compiler. `make generate` also needs ANTLR 4.13.2, as antlr4.
# docs/guides/install.md says what `make dist` needs.

export GO ?= go

.PHONY: build build-32 run test test-race test-kernel test-32 test-arm64 test-upgrade lint fuzz bench soak chaos fleet-demo dist test-dist generate clean

build:
	$(GO) build -o bin/hwcache ./cmd/hwcache

# Shows that the program builds where an int has 32 bits. The flags only make that quicker.
build-32:
	GOARCH=arm CGO_ENABLED=0 $(GO) build -gcflags='all=-N -l -dwarf=false' -ldflags=-s -o /dev/null ./cmd/hwcache

# The allowance example over two minutes of a simulated household's packets, and then, at a terminal, the demo.
run: build
	bin/hwcache run examples/allowance/allowances.cql examples/allowance/allowance.gapl examples/household.pcapng.gz \
		-e 'select ipaddr, bytes from BWUsage order by ipaddr'
	@echo
	@if [ -t 0 ] && [ -t 1 ]; then bin/hwcache demo; else echo 'For the dashboard of a live household, run: bin/hwcache demo'; fi

# Many tests wait on a kernel, a broker or a browser, so more run at once than there are cores.
TEST = GORACE=atexit_sleep_ms=0 $(GO) test -p 4 -parallel 4 -timeout 20m

test:
	$(TEST) ./...

# The race detector where goroutines meet, with fewer random cases. RACE=./... has it everywhere.
RACE ?= ./cache ./cache/internal/schedule ./clients ./rpc ./rpc/internal/srpc ./internal/server/live ./internal/server/connectors ./internal/fleet
test-race:
	$(TEST) -race -short -skip '^TestLimit' $(RACE)

# The tests named TestKernel..., under Debian's kernel in an emulated machine. Choose some with KERNEL=Stations.
KERNEL ?= .
test-kernel:
	internal/testing/kernel/test '$(value KERNEL)'

# The tests again with 32-bit integers, on an amd64 machine with Debian's gcc-i686-linux-gnu.
PACKAGES ?= ./tuple ./gapl/... ./vm/... ./cache/... ./populators/... ./rpc/... ./clients/... ./internal/lang/cql/... ./internal/data/wire
test-32:
	GOARCH=386 CGO_ENABLED=1 CC=i686-linux-gnu-gcc $(GO) test -timeout 12m $(STATIC) $(PACKAGES)
test-32: STATIC = -tags netgo,osusergo,sqlite_omit_load_extension -ldflags '-extldflags -static'

# The machine's tests for arm64, under Debian's qemu-user. They hold its machine code equal to the interpreter.
ARM64_TEST = GOARCH=arm64 CGO_ENABLED=0 $(GO) test -exec qemu-aarch64
test-arm64:
	$(ARM64_TEST) ./internal/lang/native
	$(ARM64_TEST) -run 'MachineCode|Chunks|Compiled|Share' ./internal/lang/machine ./gapl

# The dot keeps Go from looking for packages in node_modules.
ESLINT = bin/.eslint
$(ESLINT)/eslint.config.mjs: .ci/eslint.config.mjs
	npm install --silent --no-audit --no-fund --prefix $(ESLINT) eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0
	cp $< $@

# go vet leaves out the two generated parsers.
lint: $(ESLINT)/eslint.config.mjs
	golangci-lint run ./...
	$(ESLINT)/node_modules/.bin/eslint --config $< $$(git ls-files --cached --others --exclude-standard '*.js')
	$(GO) vet $$($(GO) list ./... | grep -v '/internal/grammar$$')
	shellcheck .ci/run internal/testing/kernel/run internal/testing/kernel/test $$(grep -rlE '^#(!| shellcheck)' packaging --exclude='*.go')

# Runs each fuzz target for FUZZTIME, and stops at the first find. Choose some with FUZZ=Parse or FUZZ=gapl/.
FUZZTIME ?= 1m
fuzz:
	@grep -roE --exclude-dir=bin --include='*_test.go' '^func Fuzz[[:alnum:]_]*' . | sed 's|[^/]*:func | |' | sort | grep -e '$(FUZZ)' | \
	while read -r package target; do \
		echo "$$package $$target"; \
		$(GO) test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
	done

# Each benchmark runs hwcache beside its peer. Choose some with BENCH=Loop; Growth runs only if chosen.
BENCH ?=
bench:
	$(GO) test ./internal/testing/peers -run '^$$' -bench '$(or $(BENCH),.)' $(if $(BENCH),,-skip Growth) -benchtime 3s -timeout 20m

# Drives a server at full rate, and fails if its memory grows. Set the length with SOAK=1m.
SOAK ?= 10m
soak:
	$(GO) test ./internal/testing/peers -run '^TestSoak$$' -v -count 1 -timeout 0 -soak $(SOAK)

# 100 clients, replaced automata, a full disk, kills and power cuts, with every row accounted for. Needs root.
CHAOS ?= 10m
SEED ?= 1
chaos:
	$(GO) test ./internal/testing/chaos -run '^TestChaos' -v -count 1 -timeout 0 -chaos $(CHAOS) -seed $(SEED)

# Three sites and two workers on a real nats-server, with kills on the way, against one cache.
fleet-demo: build
	$(GO) run ./examples/fleet bin/hwcache

# The last release's fleet job, on members of that release and of this one. It needs the repository's history.
RELEASE = 525b74a
test-upgrade: build
	mkdir -p bin/.release && git archive $(RELEASE) | tar -x -C bin/.release
	$(GO) build -o bin/fleet ./examples/fleet
	cd bin/.release && $(GO) build -o old ./cmd/hwcache && ../fleet ./old ../hwcache && ../fleet ../hwcache ./old

# A release, in dist/.
TARGETS ?= linux-amd64 linux-arm64 linux-armv7 linux-mipsle darwin-amd64 darwin-arm64
dist: build
	packaging/dist $(TARGETS)

# Runs the release's binaries, under qemu-user where they are for another processor, and tries go install.
test-dist: dist
	$(GO) test ./packaging -run '^TestDist' -count 1 -timeout 20m -dist

generate:
	$(GO) generate ./...

clean:
	rm -rf bin dist
