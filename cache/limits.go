package cache

import "time"

// The limits on backlogs and on time are in package schedule.

// The defaults of [Options].
const (
	// Limit in bytes: A stream's rows (`--stream-bytes`, or its `CAPACITY`). The oldest rows are dropped, and a select that needed them warns.
	defaultStreamBytes = 48 << 20 // two hours of Flows at 200 rows a second
	// Limit in bytes: A persistent table's rows (`--table-bytes`). The write fails, or the automaton faults.
	defaultTableBytes = 256 << 20
	// Limit in bytes: An automaton's live memory, and likewise what it sends and publishes for one event (`--automaton-bytes`). It faults.
	defaultAutomatonBytes = 64 << 20
	// Limit in bytes: A query's memory, and likewise the rows that one statement gathers (`--query-bytes`). It fails.
	defaultQueryBytes = 256 << 20
	// Limit in time: One snapshot query, or one evaluation of a reader's continuous query (`--query-timeout`). It fails. Waits for the client
	// do not count, and the time is checked between blocks of rows.
	defaultQueryTimeout = 30 * time.Second
	defaultSaveInterval = 5 * time.Second

	// However low [Options.Memory] is, these leave room for the largest household.
	minDefaultTableBytes   = 8 << 20
	minDefaultProgramBytes = 4 << 20
)

// What a cache can hold. Going past one of these is an error.
const (
	// Limit in tables: The tables of a cache, and likewise its views. Creating another fails, unless it is a standard table.
	maxTables = 10_000
	// Limit in columns: The columns of a table. Creating it fails.
	maxColumns = 1_000
	// Limit in bytes: The name of a table, a column or an automaton. Creating it fails.
	maxNameBytes = 255
	// Limit in programs: Automata and continuous queries together. Starting another fails. A saved automaton can still be replaced.
	maxPrograms = 10_000
	// Limit in bytes: The least capacity of a stream. A smaller one is refused.
	minStreamBytes = 4 << 10
)

// One run of an automaton, during which it keeps its tables locked.
const (
	maxRunEvents     = 1024
	maxRunDeliveries = 32
	// maxRunOutputBytes of sends, published rows or printed text also end a run.
	// Limit in bytes: What an automaton may output for one event over and above its limit. It faults.
	maxRunOutputBytes = 256 << 10
	// maxPrintedBytes from one event are written without waiting for the end of the run.
	maxPrintedBytes = 1 << 20
	// minForwardedRows consecutive events, published whole, go to their target without being staged.
	minForwardedRows = 256
)

// A saved automaton is suspended at the last of maxOverruns events that exhaust its budget, each within overrunMemory of the one before.
const (
	// Limit in events: Events that exhaust a saved automaton's budget, each within two minutes of the last. The last of them suspends it.
	maxOverruns   = 5
	overrunMemory = 2 * time.Minute // longer than one event may take
)

// What is kept for those who come to read it.
const (
	// Limit in bytes: The sends that are kept for an automaton. The oldest are dropped, and a subscriber is told how many it missed.
	sendRingBytes = 4 << 20 // for an automaton that has no OnSend
	// Limit in bytes: The events that are kept for a persistent table, and again its changes. The oldest are dropped. A subscriber to events
	// is told how many it missed, and one to changes gets a new snapshot.
	eventRingBytes = 4 << 20
	// Limit in bytes: The changes that one statement, or one run of an automaton, records for a table. Its subscribers get a new snapshot
	// instead.
	maxJournalBytes = 16 << 20
	// Limit in failures: The failed automata that the status lists, and likewise queries. The oldest are dropped. Saved ones are always
	// listed.
	keptFailures     = 32
	shedSampleRows   = 100  // a second, under KEEP SAMPLE, HISTOGRAM and WAVELET
	shedSynopsisRows = 4096 // the sample from which a histogram or a wavelet is made
	// statusInterval is how old the status that a continuous query reads may be.
	statusInterval = 100 * time.Millisecond
)

// Storage.
const (
	// goodCopyInterval is how often the copy to fall back on is renewed, besides after the start and at Close.
	goodCopyInterval = 6 * time.Hour
	// flushTimeout is how long a flush request is waited for, since any automaton may be stuck in a callback.
	flushTimeout = 5 * time.Second
	// A save waits this long for a cut. So that it need not, an intake makes one itself after maxRowsPerCut rows.
	maxCutWait    = 2 * time.Second
	maxRowsPerCut = 8192

	// largeLoadBytes of persistent rows leave enough garbage at a start to be worth collecting at once.
	largeLoadBytes = 8 << 20
	// Limit in time: The age of archived rows (`ARCHIVED FOR`). Queries skip older rows. They are deleted once the oldest is overdue by a
	// sixteenth of this time.
	defaultRetention = 7 * 24 * time.Hour
	// Limit in bytes: One stream's archive. Its oldest sixteenth is deleted.
	maxArchiveBytes = 4 << 30
)

// Time.
const (
	// Limit in time: A stream's `LATENESS`, which is how long it waits for rows that come out of order. Setting it fails.
	maxLateness = 366 * 24 * time.Hour
	// maxCarriedHistory is the most that a query may look back for its windows to be carried over a jump of the clock.
	maxCarriedHistory = 2 * time.Minute
	// minHeldBytes of rows may wait for a stream's watermark however short memory is.
	minHeldBytes = 256 << 10
)
