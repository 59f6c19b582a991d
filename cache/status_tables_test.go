package cache_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func TestStatusTablesAreSelectedLikeAnyOther(t *testing.T) {
	b := open(t, cache.Options{}, `
		create table S (n integer);
		create table tables (n integer);
		create persistent table Watched (name varchar primary key, n integer);
		insert into Watched values ('S', 0), ('gone', 0);
		create stream Sums as select sum(n) as total from S [range 5 seconds slide 1 second]`)
	release := b.stall()
	b.insert("S", numbers(1, 9))
	b.expect("select name, inputs, lag, lost from HWCACHE.Automata where lag > 0", "slow S 9 0")
	frozen := b.Snapshot()
	release()
	b.wait(2 * time.Second)

	b.expect("select name, rows, persistent from hwcache.tables where inserted > 0 order by rows desc, name", "S 10 false; Sums 2 false; Watched 2 true")
	b.expect("select q.name, q.events, t.inserted from hwcache.queries q join hwcache.tables t on t.name = q.inputs", "Sums 10 10")
	b.expect("select count(*) from hwcache.tables [rows 2]", "2")
	b.run("update Watched set n = (select inserted from hwcache.tables t where t.name = Watched.name) where name in (select name from hwcache.tables)")
	b.expect("select name, n from Watched order by name", "S 10; gone 0")
	b.expect("explain select name from hwcache.queries where lost > 0", "scan hwcache.queries where lost > 0")

	statement, err := b.Prepare("select lag from hwcache.automata")
	b.must(err)
	var then []string
	_, err = statement.With(cache.StatementOptions{Snapshot: frozen}).Run(b.ctx, nil, func(rows *tuple.Batch) error { then = append(then, lines(rows)...); return nil })
	b.must(err)
	if !slices.Equal(then, []string{"9"}) {
		t.Errorf("the snapshot has the lags %v", then)
	}
	if names := strings.Join(b.TableNames(), " "); strings.Contains(names, "hwcache") {
		t.Errorf("the tables are %s", names)
	}
}

func TestContinuousQueriesFollowStatusTables(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer); create table Asks (name varchar)")
	polled := b.follow("select inserted from hwcache.tables [range 1 second slide 1 second] where name = 'S'")
	joined := b.follow("select istream(t.inserted) from Asks a join hwcache.tables t on t.name = a.name")
	for range 2 {
		b.insert("S", numbers(0, 3))
		b.run("insert into Asks values ('S')")
		b.drain()
		b.wait(time.Second)
	}
	polled.expect(t, "3; 6")
	joined.expect(t, "3; 6")
}

func TestAContinuousQuerysStatusIsAtMost100msOld(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer); create table Asks (name varchar)")
	seen := b.follow("select istream(t.inserted) from Asks a join hwcache.tables t on t.name = a.name")
	for _, pause := range []time.Duration{time.Second, 100*time.Millisecond - time.Microsecond, time.Microsecond} {
		b.insert("S", numbers(0, 1))
		b.wait(pause)
		b.run("insert into Asks values ('S')")
		b.drain()
	}
	seen.expect(t, "1; 1; 3")
}

func TestStatusTablesTakeNothingButSelects(t *testing.T) {
	b := open(t, cache.Options{}, "")
	const why = "hwcache.tables shows the cache's own state"
	for _, statement := range []string{
		"insert into hwcache.tables values ('x')", "update hwcache.tables set rows = 0", "delete from hwcache.tables",
		"drop table if exists hwcache.tables", "drop stream hwcache.tables", "alter table hwcache.tables archived",
		"create table hwcache.tables (n integer)", "create stream S as select istream(name) from hwcache.tables",
	} {
		_, err := b.Exec(b.ctx, statement)
		wantError(t, err, why)
	}
	_, err := b.Subscribe(b.ctx, "hwcache.tables", cache.SubscribeOptions{})
	wantError(t, err, why)
	_, err = b.Insert(b.ctx, "hwcache.tables", numbers(0, 1))
	wantError(t, err, why)
}

func TestExplainRunsNothing(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer)")
	b.expect("explain select n from S [rows 5] where n > 1", "scan S [rows 5] where n > 1")
	b.expect("explain select istream(n) from S", "istream of each row's matches as it arrives;   scan S")
	b.expect("explain create stream T as select n from S [range 2 seconds slide 1 second]", "rstream every 1s;   scan S [range 2s slide 1s]; keeps its rows")
	b.expect("select count(*) from hwcache.queries", "0")
}
