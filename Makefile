# hwcache needs Go and a C compiler. `make generate` also needs ANTLR 4.13.2, as antlr4.

GO ?= go

.PHONY: build run test lint bench fleet-demo soak generate clean

build:
	$(GO) build -o bin/hwcache ./cmd/hwcache

# The allowance example over two minutes of a simulated household's packets, and then, at a terminal, the demo.
run: build
	bin/hwcache run examples/allowance/allowances.cql examples/allowance/allowance.gapl examples/household.pcapng.gz \
		-e 'select ipaddr, bytes from BWUsage order by ipaddr'
	@echo
	@if [ -t 0 ] && [ -t 1 ]; then bin/hwcache demo; else echo 'For the dashboard of a live household, run: bin/hwcache demo'; fi

test:
	$(GO) test -race -timeout 12m ./...

# go vet leaves out the two generated parsers.
lint:
	golangci-lint run ./...
	$(GO) vet $$($(GO) list ./... | grep -v '/internal/grammar$$')

# Each benchmark runs hwcache beside its peer. Choose some with BENCH=Loop; Growth runs only if chosen.
BENCH ?=
bench:
	$(GO) test ./internal/peers -run '^$$' -bench '$(or $(BENCH),.)' $(if $(BENCH),,-skip Growth) -benchtime 3s -timeout 20m

# Drives a server at full rate, and fails if its memory grows. Set the length with SOAK=1m.
SOAK ?= 10m
soak:
	$(GO) test ./internal/peers -run '^TestSoak$$' -v -count 1 -timeout 0 -soak $(SOAK)

# Three sites and two workers on a real nats-server, with kills on the way, against one cache.
fleet-demo: build
	$(GO) run ./examples/fleet bin/hwcache

generate:
	$(GO) generate ./...

clean:
	rm -rf bin dist
