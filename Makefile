# hwcache needs Go and a C compiler. `make generate` also needs ANTLR 4.13.2, as antlr4.

GO ?= go

.PHONY: build run test lint bench soak generate clean

build:
	$(GO) build -o bin/hwcache ./cmd/hwcache

# The allowance example over a few minutes of a simulated household.
run: build
	cd examples/allowance && ../../bin/hwcache run $$(cat steps)

test:
	$(GO) test -race -timeout 12m ./...

lint:
	golangci-lint run ./...
	$(GO) vet $$($(GO) list ./... | grep -v '/generated$$')

# Each benchmark runs hwcache beside its peer. Choose some with BENCH=Loop.
BENCH ?= .
bench:
	$(GO) test ./internal/peers -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 20m

# Drives a server at full rate, and fails if its memory grows. Set the length with SOAK=1m.
SOAK ?= 10m
soak:
	$(GO) test ./internal/peers -run '^TestSoak$$' -v -count 1 -timeout 0 -soak $(SOAK)

generate:
	$(GO) generate ./...

clean:
	rm -rf bin dist
