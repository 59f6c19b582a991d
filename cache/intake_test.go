package cache_test

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const intakeTables = `create table S (n integer) archived; create table Other (n integer) archived;
	create persistent table Place (n integer primary key); create persistent table P (k integer primary key)`

// take returns a function that writes one row to S in a step. The table Place lists the positions that were noted.
func (b *fixture) take() func() {
	position := 0
	intake, err := b.Intake("Place", func() *tuple.Batch { return numbers(position, 1) })
	b.must(err)
	return func() {
		b.must(intake.Step(b.ctx, func() error {
			position++
			return intake.Upsert(b.ctx, "S", numbers(position, 1))
		}))
	}
}

// block registers an automaton that waits at its first event, until release is called.
func (b *fixture) block(topic string) (release func()) {
	released := make(chan struct{})
	b.register(cache.AutomatonSpec{Source: "subscribe e to " + topic + "; behavior { send(e.n); }", OnSend: func([]cache.Send) error {
		<-released
		return nil
	}})
	release = sync.OnceFunc(func() { close(released) })
	b.t.Cleanup(release)
	return release
}

// expectAfterCrash checks the saved position, the archive's rows, and how often the start warns of rows counted again.
func expectAfterCrash(t *testing.T, dir, want string) {
	t.Helper()
	open(t, cache.Options{Dir: crash(t, dir)}, "").expect(
		"select (select max(n) from Place), (select count(*) from S), (select count(*) from Sys where message contains 'again')", want)
}

func TestAnIntakeIsSavedWithoutWaitingForUnrelatedAutomata(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, intakeTables)
	b.block("Other")
	b.insert("Other", numbers(0, 1))
	b.take()()
	b.run("insert into P values (1)")
	expectAfterCrash(t, dir, "1 1 0")
}

func TestCloseSavesAnIntakesPositionWithItsRows(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, intakeTables)
	b.take()()
	b.must(b.Close())
	expectAfterCrash(t, dir, "1 1 0")
}

func TestAnIntakesPositionStaysBehindAnAutomatonThatLags(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, intakeTables)
	take := b.take()
	take()
	b.run("insert into P values (1)")

	release := b.block("S")
	take()
	b.insert("Other", numbers(0, 1))
	b.run("insert into P values (2)")
	backup, restored := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	b.must(errors.Join(b.Backup(b.ctx, backup), cache.Restore(backup, restored)))
	if archived := b.table("S").Archived; archived != 2 {
		t.Fatalf("the backup has left %d rows on disk", archived)
	}
	for _, folder := range []string{dir, restored} {
		expectAfterCrash(t, folder, "1 1 1")
		open(t, cache.Options{Dir: crash(t, folder)}, "").expect("select count(*) from Other", "1")
	}

	release()
	take()
	b.run("insert into P values (3)")
	expectAfterCrash(t, dir, "3 3 0")
}

func TestASlowUpdateOfATableThatAnIntakeFeedsIsSavedAtACut(t *testing.T) {
	entered, released := make(chan struct{}), make(chan struct{})
	slow := cache.Function{Name: "slow", Params: []tuple.Type{tuple.Int}, Result: tuple.Int, Call: func(args []tuple.Value) (tuple.Value, error) {
		close(entered)
		<-released
		return args[0], nil
	}}
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir, Functions: []cache.Function{slow}}, intakeTables)
	b.register(cache.AutomatonSpec{Source: "subscribe s to S; associate p with P; behavior { insert(p, Identifier(s.n), Sequence(s.n)); }"})
	take := b.take()
	take()
	var running sync.WaitGroup
	running.Go(func() { b.run("update P set k = slow(k)") })
	<-entered
	running.Go(take)
	b.must(b.Backup(b.ctx, filepath.Join(t.TempDir(), "backup"))) // which saves
	expectAfterCrash(t, dir, "1 1 0")
	close(released)
	running.Wait()
	b.run("insert into P values (0)")
	expectAfterCrash(t, dir, "2 2 0")
}
