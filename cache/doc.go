// Package cache is a publish/subscribe cache for event streams, to embed in a Go program.
//
// Every table is a topic. A stream keeps its newest rows in a circular buffer,
// and a persistent table keeps one row for each key. Automata, written in GAPL,
// wake on each insert and send events or publish rows. CQL gives snapshots and
// continuous queries.
//
// Start with [Open]. Then use [Cache.Exec] for CQL, [Cache.Insert] for rows in
// bulk, [Cache.Register] for automata and [Cache.Subscribe] to follow a topic.
// Everything is safe for concurrent use, unless it says otherwise.
//
// # Callbacks
//
// An automaton or a continuous query waits for its callbacks ([AutomatonSpec.OnSend],
// [AutomatonSpec.OnFault] and the emit of [Statement.Start]), which it calls one at a time.
// In the end writers wait for it too. So a callback may select, subscribe, and write to
// tables whose rows do not come back to its caller. It must not do what may wait for
// that caller: create, alter, drop, register, unregister, start, stop, drain or close.
// To stop, it returns an error; for the rest it starts a goroutine. Under [Options.Replay]
// it runs within the write that caused it, and must not write either. A panic in a
// callback stops the automaton or the query with an error, and harms nothing else.
//
// The emit of [Statement.Run] runs on its caller's goroutine with no lock held, and may do anything.
// What is given in [Options] (the clock, the logger, Print and functions) must not use the cache at all.
//
// What a callback is passed is valid until it returns, and must not be changed. To keep a batch,
// append its rows to one of your own; to keep a send, clone its Values.
package cache

// The way of a row:
//
//	insert.go, feed.go  conform it to its table; change.go applies it to a persistent one
//	commit.go           copies it into the table's ring and stamps it, under the one lock
//	subscribers*.go     add its range to the inbox of each worker that wants it
//	worker*.go          wake the worker, which reads it in place, without the lock
//	automaton*.go       run a behavior on it, and commit what that publishes
//	query*.go           or push it into windows, which watermarks close as time*.go moves on
//	subscription.go     reads the ring at its own pace, and has no inbox
//
// A worker is an automaton, a continuous query or an archiver. In a replay it has
// no goroutine, and the writer gives it its turns (replay*.go).
//
// The way of a statement: statement.go parses it, and picks the statement_*.go for
// its kind. A select is planned by package cql, and scans a view of its tables (view.go).
//
// Locks are taken in this order:
//
//	Cache.control    a change to the catalog or the workers; under Replay, any write
//	worker.turn      handling the inbox of an automaton or a query; callbacks run under it
//	Cache.backingUp  a backup
//	Cache.saving     a write to disk
//	table.mu         the rows of a persistent table, by increasing table.id
//	worker.turn      of an archiver, which the subquery of an update may run
//	archiver.mu      the rows on their way to an archive
//	Cache.mu         the catalog, every ring and every inbox
//
// From Cache.saving on, no holder waits for an automaton or a query. The embedder's code that
// can run there is the clock, the logger, a function in an update, and Print after a great deal of it.
