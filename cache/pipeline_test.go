package cache_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const pipelineTables = `create table S (n integer, s varchar default 'none');
	create table Ahead (n integer);
	create persistenttable P (k integer primary key, v integer)`

// randomCalls returns runs of like statements, some of which fail. Those that are prepared belong to b.
func randomCalls(b *fixture, seed uint64) (calls []cache.Call) {
	random := rand.New(rand.NewPCG(seed, 1))
	number := func() tuple.Value { return tuple.IntValue(random.Int64N(40)) }
	text := func(format string) func() cache.Call {
		return func() cache.Call { return cache.Call{Text: fmt.Sprintf(format, number(), number())} }
	}
	prepared := b.prepare("insert into P values (?, ?)")
	kinds := []func() cache.Call{
		text("insert into S values (%s, 'x%s')"),
		text("insert into S (n) values (%s), (%s)"),
		text("insert into S values (%s, 'x'), ('not %s', 'x')"),
		text("insert into S values (%s + %s)"),
		text("insert into S values (%s, %s, 0)"),
		text("insert into S values (%s %s"),
		text("insert into Ahead values (%s), (%s)"),
		text("insert into Nowhere values (%s, %s)"),
		text("insert into P values (%s, %s)"),
		text("insert into P values (%s, %s) on duplicate key update"),
		text("insert into S select k, v from P where k between %s and %s"),
		text("delete from P where k between %s and %s"),
		text("select count(*) from S where n between %s and %s"),
		func() cache.Call { return cache.Call{Statement: prepared, Params: []tuple.Value{number(), number()}} },
		func() cache.Call {
			return cache.Call{Text: "insert into S values (?, ?)", Params: []tuple.Value{number(), number(), {}}[random.IntN(2):][:1+random.IntN(2)]}
		},
	}
	for len(calls) < 300 {
		kind := kinds[random.IntN(len(kinds))]
		for range 1 + random.IntN(6) {
			calls = append(calls, kind())
		}
	}
	return calls
}

// Committing inserts together is a fast path. Its twin is Exec for each.
func TestExecEachEqualsExec(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		for seed := range uint64(2) {
			run := func(each func(b *fixture, calls []cache.Call, answer func(int, cache.Result, error))) (outcomes []string) {
				b := open(t, options, pipelineTables)
				if !options.Replay { // Until the clock gets there, all rows of this table share one time.
					definition, _ := b.Table("Ahead")
					rows := tuple.NewBatch(definition.Schema)
					b.must(rows.Append(b.Now().Add(time.Second), tuple.IntValue(0)))
					b.must(b.liveFeed().Insert("Ahead", rows))
				}
				each(b, randomCalls(b, seed), func(i int, result cache.Result, err error) {
					outcomes = append(outcomes, fmt.Sprintln(i, result.Changed, result.Time, result.Warnings, err))
					if result.Rows != nil {
						outcomes = append(outcomes, lines(result.Rows)...)
					}
				})
				for _, table := range []string{"S", "Ahead", "P"} {
					result, err := b.Exec(b.ctx, "select * from "+table)
					b.must(err)
					outcomes = append(outcomes, lines(result.Rows)...)
				}
				return outcomes
			}
			got := run(func(b *fixture, calls []cache.Call, answer func(int, cache.Result, error)) {
				b.ExecEach(b.ctx, calls, answer)
			})
			want := run(func(b *fixture, calls []cache.Call, answer func(int, cache.Result, error)) {
				for i, call := range calls {
					if call.Statement == nil {
						result, err := b.Exec(b.ctx, call.Text, call.Params...)
						answer(i, result, err)
					} else {
						result, err := call.Statement.Exec(b.ctx, call.Params...)
						answer(i, result, err)
					}
				}
			})
			for i := range min(len(got), len(want)) {
				if got[i] != want[i] {
					t.Fatalf("seed %d: got %s, want %s", seed, got[i], want[i])
				}
			}
			if len(got) != len(want) {
				t.Fatalf("seed %d: %d outcomes, want %d", seed, len(got), len(want))
			}
		}
	})
}

func TestExecEachAnswersOnlyWhatIsCommitted(t *testing.T) {
	b := open(t, cache.Options{Dir: t.TempDir()}, pipelineTables)
	for table, column := range map[string]string{"S": "n", "P": "k"} {
		calls := make([]cache.Call, 3000)
		for i := range calls {
			calls[i].Text = fmt.Sprintf("insert into %s values (%d, 0)", table, i)
		}
		var held []int64 // when each call was answered
		b.ExecEach(b.ctx, calls, func(i int, _ cache.Result, err error) {
			b.must(err)
			held = append(held, b.table(table).Inserted)
			if held[i] <= int64(i) {
				t.Fatalf("the insert of %s = %d was answered with %d rows in", column, i, held[i])
			}
		})
		if commits := len(slices.Compact(held)); commits < 2 || commits > 5 {
			t.Errorf("%s: %d commits, want a few groups of bounded size", table, commits)
		}
	}
}

func TestExecEachJudgesLatenessForEachInsert(t *testing.T) {
	b := open(t, cache.Options{}, "create table Timed (at tstamp) time at lateness 1 second")
	var calls []cache.Call
	for _, ago := range []time.Duration{0, time.Minute, 0} {
		at := tuple.TstampValue(tuple.TimeOf(morning.Add(-ago)))
		calls = append(calls, cache.Call{Text: "insert into Timed values (?)", Params: []tuple.Value{at}})
	}
	b.ExecEach(b.ctx, calls, func(i int, result cache.Result, err error) {
		if late := len(result.Warnings) > 0; err != nil || late != (i == 1) {
			t.Errorf("insert %d: %v, %v", i, result.Warnings, err)
		}
	})
}
