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
// If it falls far behind, writers wait too. So a callback may select, subscribe, and write to
// tables whose rows do not come back to its caller. It must not do what may wait for
// that caller: create, alter, drop, register, unregister, start, stop, drain or close.
// To stop, it returns an error; for the others it starts a goroutine. Under [Options.Replay]
// it runs within the write that caused it, and must not write either. A panic in a
// callback stops the automaton or the query with an error, and harms nothing else.
//
// The emit of [Statement.Run] runs on its caller's goroutine with no lock held, and may do anything.
// What is given in [Options] (the clock, the logger, Print and functions) must not use the cache at all.
//
// What a callback is passed is valid until it returns, and must not be changed. To keep a batch,
// append its rows to one of your own; to keep a send, clone its Values.
package cache

// This package holds the API, the catalog and the commit. Its machinery is in internal/, where
// each part is given only what it needs:
//
//	schedule   takes committed rows to their subscribers, live or in a replay, and keeps the time
//	statement  prepares and runs CQL
//	view       is tables as they were at one moment, for a query to scan
//	reorder    sorts the rows of a stream with a TIME column
//	archive    copies a stream's rows to disk, and reads them back
//	ring       holds a stream's rows, and keyed holds those of a persistent table
//	store      is the data folder, and cells is the encoding of the rows in it
//
// To follow a row, read these in order:
//
//	insert.go        conforms it to its table; change.go applies it to a persistent one
//	eventtime.go     holds it until the watermark has passed it, if the stream has a TIME column
//	commit.go        copies it into the table's ring, stamps it, and has schedule deliver it
//	automaton*.go    run a behavior on it, and commit what that publishes
//	query*.go        push it into the windows of a continuous query
//	subscription.go  reads it from the ring at its own pace
//
// Locks are taken in this order:
//
//	the control lock      a change to the catalog or the workers; in a replay, any write
//	a worker's turn lock  the running of an automaton or a query, with its callbacks
//	storage.copyMu        a backup, or a renewal of the good copy
//	cutter.gate           a step of an intake, or a cut and its save; a write to a table that no intake feeds takes it after the turn
//	a table's turn        a client's write to a persistent table; see reserve.go
//	storage.mu            a write to disk
//	table.rowsMu          the rows of a persistent table, by increasing table.id
//	an archiver's locks   its inbox and its unsaved rows
//	core.mu               the commit lock: the catalog, every ring and every inbox; an account that grows may take it
//
// Whoever holds storage.mu or a later lock never waits for an automaton or a query. The only code of the
// embedder's that runs there is the clock, the logger, an intake's positions, and Print after a great deal of text.
