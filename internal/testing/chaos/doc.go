// Package chaos injects failures under the real binary: kills, power cuts, a full
// disk and I/O errors. Its tests need Linux and root.
//
// TestChaos injects them at random while 100 clients work, and keeps a ledger that accounts
// for every row. It takes a few seconds, or some minutes with `make chaos`.
package chaos
