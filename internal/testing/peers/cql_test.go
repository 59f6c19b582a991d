package peers

import (
	"database/sql"
	"maps"
	"slices"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/tuple"
)

var queryStart = time.Date(2026, time.January, 5, 10, 0, 0, 0, time.UTC)

// BenchmarkSnapshot groups 500,000 rows, here and in an SQLite database in memory.
func BenchmarkSnapshot(b *testing.B) {
	const query, rowCount = workload.Snapshot, 500_000
	c := newRig(b, cache.Options{StreamBytes: 256 << 20})
	flows := workload.Flows(rowCount / workload.BatchRows)
	for _, rows := range flows {
		_, err := c.Insert(b.Context(), "Flows", rows)
		must(b, err)
	}
	db := flowsInSQLite(b, flows)

	var ours, theirs time.Duration
	for b.Loop() {
		start, got := time.Now(), map[string]int64{}
		result, err := c.Exec(b.Context(), query)
		must(b, err)
		for row := range result.Rows.Len() {
			got[result.Rows.Text(row, 0)] = result.Rows.Int(row, 1)
		}
		ours += time.Since(start)

		start = time.Now()
		want := sumsInSQLite(b, db, query)
		theirs += time.Since(start)
		if len(want) != workload.Addresses || !maps.Equal(got, want) {
			b.Fatal("the sums differ from SQLite's")
		}
	}
	b.ReportMetric(float64(ours)/float64(b.N)/rowCount, "ns/row")
	b.ReportMetric(float64(theirs)/float64(b.N)/rowCount, "sqlite-ns/row")
	b.ReportMetric(float64(theirs)/float64(ours), "x-faster")
}

func flowsInSQLite(b *testing.B, flows []*tuple.Batch) *sql.DB {
	db, err := sql.Open("sqlite3", ":memory:")
	must(b, err)
	db.SetMaxOpenConns(1) // Each connection would get its own in-memory database.
	b.Cleanup(func() { db.Close() })
	_, err = db.Exec("create table Flows (proto integer, saddr text, sport integer, daddr text, dport integer, npkts integer, nbytes integer)")
	must(b, err)
	tx, err := db.Begin()
	must(b, err)
	insert, err := tx.Prepare("insert into Flows values (?, ?, ?, ?, ?, ?, ?)")
	must(b, err)
	for _, rows := range flows {
		for i := range rows.Len() {
			_, err := insert.Exec(rows.Int(i, 0), rows.Text(i, 1), rows.Int(i, 2), rows.Text(i, 3), rows.Int(i, 4), rows.Int(i, 5), rows.Int(i, 6))
			must(b, err)
		}
	}
	must(b, tx.Commit())
	return db
}

func sumsInSQLite(b *testing.B, db *sql.DB, query string) map[string]int64 {
	rows, err := db.Query(query)
	must(b, err)
	defer rows.Close()
	sums := map[string]int64{}
	for rows.Next() {
		var address string
		var sum int64
		must(b, rows.Scan(&address, &sum))
		sums[address] = sum
	}
	must(b, rows.Err())
	return sums
}

// A slidingQuery is one continuous query, whose columns are an address and a number, and the time that it has taken.
type slidingQuery struct {
	*slidingRig
	elapsed time.Duration
}

// A resultDigest is a checksum of the rows of all slides so far. It ignores the order of rows within a slide.
type resultDigest struct{ rows, mixed uint64 }

func (d *resultDigest) add(slide tuple.Time, address string, n int64) {
	mixed := uint64(slide)
	for i := range len(address) {
		mixed = mixed*1099511628211 ^ uint64(address[i])
	}
	d.rows, d.mixed = d.rows+1, d.mixed+mixed*uint64(2*n+1)
}

func startSliding(b *testing.B, aggregate string, seconds int) *slidingQuery {
	return &slidingQuery{slidingRig: newSlidingRig(b, workload.Sliding(aggregate, seconds))}
}

func (q *slidingQuery) run(seconds [][]*tuple.Batch) {
	start := time.Now()
	q.playSeconds(seconds)
	q.elapsed += time.Since(start)
}

// slideFromScratch recomputes the whole window from its panes every second. The
// numbers must not be 0, which means no value.
func slideFromScratch(seconds [][]*tuple.Batch, length int, fold func(a, b int64) int64) (digest resultDigest) {
	var addresses []string
	numbers, panes := map[string]int{}, make([][workload.Addresses]int64, len(seconds))
	for second, batches := range seconds {
		for _, rows := range batches {
			for row := range rows.Len() {
				address := rows.Text(row, workload.DaddrColumn)
				if _, ok := numbers[address]; !ok {
					numbers[address], addresses = len(addresses), append(addresses, address)
				}
				cell := &panes[second][numbers[address]]
				*cell = fold(*cell, rows.Int(row, workload.NbytesColumn))
			}
		}
		for number, address := range addresses {
			var total int64
			for pane := max(second+1-length, 0); pane <= second; pane++ {
				total = fold(total, panes[pane][number])
			}
			if total != 0 {
				digest.add(tuple.TimeOf(queryStart).Add(time.Duration(second+1)*time.Second), address, total)
			}
		}
	}
	return digest
}

func inSeconds(batches []*tuple.Batch, perSecond int) (seconds [][]*tuple.Batch) {
	for ; len(batches) > 0; batches = batches[perSecond:] {
		seconds = append(seconds, batches[:perSecond])
	}
	return seconds
}

// BenchmarkWindowedSum sums bytes by address for each second, from the insert to the
// result. The peer is one Go map, which stores no row and is cleared each second.
func BenchmarkWindowedSum(b *testing.B) {
	const batches, perSecond = 100, 10
	seconds := inSeconds(workload.Flows(batches), perSecond)
	ours, now, sums := startSliding(b, "sum", 1), tuple.TimeOf(queryStart), map[string]int64{}
	var want resultDigest
	var plain time.Duration
	for b.Loop() {
		ours.run(seconds)

		start := time.Now()
		for _, second := range seconds {
			for _, rows := range second {
				for row := range rows.Len() {
					sums[rows.Text(row, workload.DaddrColumn)] += rows.Int(row, workload.NbytesColumn)
				}
			}
			now = now.Add(time.Second)
			for address, sum := range sums {
				want.add(now, address, sum)
			}
			clear(sums)
		}
		plain += time.Since(start)
	}
	if ours.digests[0] != want {
		b.Fatalf("the results come to %v, and the map's to %v", ours.digests[0], want)
	}
	events := float64(b.N * batches * workload.BatchRows)
	b.ReportMetric(float64(ours.elapsed)/events, "ns/event")
	b.ReportMetric(float64(plain)/events, "go-ns/event")
	b.ReportMetric(float64(ours.elapsed)/float64(plain), "x-time")
}

// BenchmarkLongWindow compares a 5-minute window with a 5-second one. Both slide every
// second over 1,000 events a second, and are full before timing starts. Sums are
// maintained by subtraction, and maxima by the two-stacks algorithm.
func BenchmarkLongWindow(b *testing.B) {
	const long, short = 300, 5
	folds := map[string]func(a, b int64) int64{"sum": func(a, b int64) int64 { return a + b }, "max": func(a, b int64) int64 { return max(a, b) }}
	for _, aggregate := range []string{"sum", "max"} {
		b.Run(aggregate, func(b *testing.B) {
			seconds := inSeconds(workload.Flows(long), 1)
			queries := map[int]*slidingQuery{}
			for _, length := range []int{long, short} {
				q, warmUp := startSliding(b, aggregate, length), slices.Concat(seconds, seconds[:long/4])
				q.run(warmUp)
				if want := slideFromScratch(warmUp, length, folds[aggregate]); q.digests[0] != want {
					b.Fatalf("over %d seconds the results come to %v, and plain Go's to %v", length, q.digests[0], want)
				}
				queries[length], q.elapsed = q, 0
			}
			for b.Loop() {
				queries[long].run(seconds)
				queries[short].run(seconds)
			}
			events := float64(b.N * long * workload.BatchRows)
			b.ReportMetric(float64(queries[long].elapsed)/events, "5min-ns/event")
			b.ReportMetric(float64(queries[short].elapsed)/events, "5s-ns/event")
			b.ReportMetric(float64(queries[long].elapsed)/float64(queries[short].elapsed), "x-time")
		})
	}
}
