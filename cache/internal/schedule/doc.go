// Package schedule takes committed rows to the automata, queries and archivers that
// subscribe to them. It decides when each of those runs, who waits for whom, and what time it is.
//
// It knows nothing of tables or languages. A table is a [Topic] here, and a subscriber is a
// [Worker] that runs a [Task]. The [Dispatcher] holds what is the same in every cache: the
// workers, their inboxes, and the graph of whose rows reach whom. The [Scheduler] is what differs:
//
//   - [NewLive] follows a clock, and gives each worker a goroutine.
//   - [NewReplay] takes its time from the rows, and has the writer run the workers in rounds.
//
// # Invariants
//
//  1. Events have one order across all topics, which is the order of the calls to
//     [Topic.Deliver]. Every worker handles its events in that order.
//  2. A task is called by one goroutine at a time, and never under the commit lock, so
//     it may commit rows of its own. Only [WindowTask.Due] is called under that lock.
//  3. A worker never waits for one that may be waiting for it. Where that rules out waiting,
//     the backlog has a limit, and passing it is an error of the writer.
//  4. A worker loses an event only to a writer that cannot wait, and every loss is counted.
//  5. A watermark is a promise that no earlier row will come. A query takes its
//     watermark together with its inbox, so it has every row before it.
//  6. Each event has a cause, which is the order of the outside event that led to it. Drain
//     waits until no worker has an earlier cause in its inbox or in hand, so it ends even if
//     automata keep publishing.
//
// # Locks
//
// The control lock, which [Scheduler.Control] takes, comes first. A worker's turn lock, which is
// held while its task runs, comes next. The commit lock, [Env.Mu], comes last. It guards every topic
// and inbox, and it belongs to the cache, which appends rows and delivers them in one critical section.
//
// # Rows that keep their own times
//
// Rows are in order of time when they are committed. A [Sorter] holds them back until then, and windows
// follow its watermark in place of the clock. A [Source] only holds the clock's watermark back for a while.
package schedule
