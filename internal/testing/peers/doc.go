// Package peers holds the benchmarks of docs/performance.md, which `make bench` runs. Most time hwcache
// beside a peer, such as Redis, SQLite, Lua or plain Go, and fail unless both give the same answer.
//
// It also holds `make soak`, which drives the real binary at full rate and fails if its memory grows.
package peers
