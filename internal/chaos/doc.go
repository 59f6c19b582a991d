// Package chaos holds the tests that stage failures under the real binary: kills, power
// cuts, a full disk and a disk that fails. They need Linux and root.
//
// TestChaos does all of that at random under 100 clients, and keeps a ledger in which it
// accounts for every row. It takes a few seconds, or with `make chaos` some minutes.
package chaos
