package cache_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const tableP = "create persistenttable P (k integer primary key, v varchar default 'none');"

func (b *fixture) changes(options cache.SubscribeOptions) *cache.Subscription {
	b.t.Helper()
	options.Changes = true
	s, err := b.Subscribe(b.ctx, "P", options)
	b.must(err)
	return s
}

// pending returns the events that a subscription has without waiting.
func (b *fixture) pending(s *cache.Subscription) (all []cache.Events) {
	b.t.Helper()
	ended, end := context.WithCancel(b.ctx)
	end()
	for {
		events, err := s.Next(ended)
		if errors.Is(err, context.Canceled) {
			return all
		}
		b.must(err)
		all = append(all, events)
	}
}

func (b *fixture) expectChanges(s *cache.Subscription, want string) {
	b.t.Helper()
	var got []string
	for _, events := range b.pending(s) {
		if events.Lost > 0 {
			got = append(got, "lost")
		}
		got = append(got, lines(events.Rows)...)
	}
	if got := strings.Join(got, "; "); got != want {
		b.t.Errorf("\n got %.500s\nwant %s", got, want)
	}
}

func TestChangesComeFromEverySource(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		options.Dir = t.TempDir()
		b := open(t, options, tableP+streamS+"insert into P values (1, 'old')")
		s := b.changes(cache.SubscribeOptions{Snapshot: true})
		b.expectChanges(s, "insert 1 old")
		for _, step := range [][2]string{
			{"insert into P values (2, 'a'), (3, 'b')", "insert 2 a; insert 3 b"},
			{"insert into P values (2, 'c'), (4, 'd') on duplicate key update", "update 2 c; insert 4 d"},
			{"update P set v = 'e' where k = 3", "update 3 e"},
			{"update P set k = 5 where k = 4", "delete 4 d; insert 5 d"},
			{"delete from P where k > 2", "delete 3 e; delete 5 d"},
			{"delete from P where k > 2", ""},
		} {
			b.run(step[0])
			b.expectChanges(s, step[1])
		}
		b.listen(`subscribe s to S; associate p with P; behavior {
			if (s.n == 0) { insert(p, Identifier(1), Sequence(1, 'new')); remove(p, Identifier(9)); publish('P', 6); }
			else remove(p, Identifier(s.n)); }`)
		for n, want := range []string{"update 1 new; insert 6 none", "delete 1 new"} {
			b.insert("S", numbers(n, 1))
			b.drain()
			b.expectChanges(s, want)
		}
	})
}

func TestAChangeHasTheTimeOfItsRow(t *testing.T) {
	b := open(t, cache.Options{}, tableP+"insert into P values (1, 'a')")
	s := b.changes(cache.SubscribeOptions{})
	b.wait(time.Second)
	result, err := b.Exec(b.ctx, "update P set k = 2")
	b.must(err)
	if rows := b.pending(s)[0].Rows; rows.Time(0) != result.Time || rows.Time(1) != result.Time {
		t.Errorf("the changes are at %s and %s, and the row at %s", rows.Time(0), rows.Time(1), result.Time)
	}
}

func TestAWriteThatFailsIsNoChange(t *testing.T) {
	b := open(t, cache.Options{TableBytes: 4 << 10}, tableP)
	s := b.changes(cache.SubscribeOptions{})
	wantError(t, second(b.Insert(b.ctx, "P", numbers(0, 1000))), "full")
	b.run("insert into P values (1, 'a')")
	b.expectChanges(s, "insert 1 a")
}

func TestOnlyAPersistentTableHasChanges(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create persistenttable P (_change integer primary key)")
	wantError(t, second(b.Subscribe(b.ctx, "S", cache.SubscribeOptions{Changes: true})), "S is a stream")
	s := b.changes(cache.SubscribeOptions{})
	if name := s.Schema().Column(0).Name; name != "__change" {
		t.Errorf("beside a column _change, the kind is named %s", name)
	}
	go func() { _, _ = b.Exec(b.ctx, "drop table P") }()
	if _, err := s.Next(b.ctx); !errors.Is(err, cache.ErrNotFound) {
		t.Errorf("after the table was dropped: %v", err)
	}
}

func TestChangesResumeOrStartOver(t *testing.T) {
	b := open(t, cache.Options{}, tableP+streamS)
	leave := func(s *cache.Subscription) cache.SubscribeOptions {
		b.must(s.Close())
		return cache.SubscribeOptions{From: s.Position()}
	}
	resume := leave(b.changes(cache.SubscribeOptions{}))
	b.run("insert into P values (1, 'a')")
	s := b.changes(resume)
	b.expectChanges(s, "insert 1 a")

	// These overwrite the ring with nobody reading, so recording stops on the way.
	resume = leave(s)
	for i := range 100 {
		b.must(second(b.Exec(b.ctx, "update P set v = ?", tuple.StringValue(fmt.Sprint(i, strings.Repeat("x", 100<<10))))))
	}
	b.run("update P set v = 'b'")
	s = b.changes(resume)
	b.expectChanges(s, "lost; insert 1 b")
	b.run("delete from P")
	b.expectChanges(s, "delete 1 b")

	// One event makes more changes than are recorded, and leaves the table empty.
	b.must(b.outcome(`associate p with P; int i; behavior {
		while (i < 500000) { insert(p, Identifier(1), Sequence(1, 'some text')); i += 1; }
		remove(p, Identifier(1)); }`, 0))
	if got := b.pending(s); len(got) != 1 || got[0].Lost != 500_001 || !got[0].Snapshot || got[0].Rows.Len() != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestACopyMadeFromChangesEqualsTheTable(t *testing.T) {
	b := open(t, cache.Options{}, tableP+streamS)
	b.listen(`subscribe s to S; associate p with P; behavior {
		if (s.n % 3 == 0) remove(p, Identifier(s.n % 50)); else insert(p, Identifier(s.n % 50), Sequence(s.n % 50, String(s.n))); }`)
	var writers sync.WaitGroup
	for seed := range uint64(2) {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 500 {
				n := tuple.IntValue(random.Int64N(50))
				statement := []string{
					"insert into S values (?)", "delete from P where k = ?", "update P set v = 'set' where k < ?",
					"insert into P (k) values (?) on duplicate key update",
				}[random.IntN(4)]
				if _, err := b.Exec(b.ctx, statement, n); err != nil {
					t.Error(err)
				}
			}
		})
	}
	s := b.changes(cache.SubscribeOptions{Snapshot: true})
	writers.Wait()
	b.drain()
	copied := map[int64]string{}
	for _, events := range b.pending(s) {
		for row := range events.Rows.Len() {
			kind, key := events.Rows.Text(row, 0), events.Rows.Int(row, 1)
			if _, known := copied[key]; known == (kind == cache.ChangeInsert) {
				t.Fatalf("%s of %d; the copy has it: %t", kind, key, known)
			}
			copied[key] = events.Rows.Text(row, 2)
			if kind == cache.ChangeDelete {
				delete(copied, key)
			}
		}
	}
	var want []string
	for _, key := range slices.Sorted(maps.Keys(copied)) {
		want = append(want, fmt.Sprint(key, " ", copied[key]))
	}
	b.expect("select k, v from P order by k", strings.Join(want, "; "))
}
