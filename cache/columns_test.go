package cache_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/tuple"
)

// afterKill opens a copy of a cache's folder as it is now, which is what a kill would leave. Nothing may be writing to it.
func afterKill(t *testing.T, dir string) *fixture {
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return open(t, cache.Options{Dir: copied}, "")
}

func (b *fixture) subscribeTo(name string, options cache.SubscribeOptions) *cache.Subscription {
	b.t.Helper()
	s, err := b.Subscribe(b.ctx, name, options)
	b.must(err)
	return s
}

// expectEvents reads as many rows as want has, written as "a b; c d".
func (b *fixture) expectEvents(s *cache.Subscription, want string) {
	b.t.Helper()
	var got []string
	for len(got) <= strings.Count(want, ";") {
		events, err := s.Next(b.ctx)
		b.must(err)
		got = append(got, lines(events.Rows)...)
	}
	if strings.Join(got, "; ") != want {
		b.t.Errorf("\n got %q\nwant %s", got, want)
	}
}

func TestAutomataKeepNulls(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, `create table S (k varchar, v real NULL); create table Loose (n integer, k varchar, v real NULL) archived;
		create table Strict (k varchar, v real); create persistent table P (k varchar primary key, v real NULL, n integer default 0)`)
	sends := b.listen(`subscribe s to S; associate p with P; behavior {
		publish('Loose', 1, s); publish('Strict', s); insert(p, s); lookup(p, s.k).n += 1;
		send(isNull(s.v), isNull(lookup(p, s.k).v), lookup(p, s.k).v, seqElement(lookup(p, s.k), 1), mapMax(p, 'v') == NULL);
		if (s.k == 'c') lookup(p, 'b').v = NULL;
	}`)
	b.run("insert into S values ('a', null), ('b', 2), ('c', 0)")
	b.drain()
	sends.expect(t, "true true 0.0 0.0 true; false false 2.0 2.0 false; false false 0.0 0.0 false")
	b.expect("select v from Strict", "0.0; 2.0; 0.0")
	b.must(b.Close())

	b = open(t, options, "")
	b.expect("select v from Loose", "NULL; 2.0; 0.0")
	b.expect("select k, v, n from P order by k", "a NULL 1; b NULL 1; c 0.0 1")
}

func TestAutomataUseKeysOfSeveralColumns(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, `create table S (host varchar, app varchar);
		create persistent table U (host varchar, app varchar, n integer, primary key (host, app))`)
	sends := b.listen(`subscribe s to S; associate u with U; behavior {
		identifier key = Identifier(s.host, s.app);
		if (s.host == 'list') for (k, r in u) send(r);
		else if (lookup(u, key, row<U>{}).n == 2) remove(u, key);
		else lookup(u, key, row<U>{host: s.host, app: s.app}).n += 1;
	}`)
	b.run(`insert into S values ('a', 'x'), ('a', 'y'), ('a', 'x'), ('p|q', 'x'), ('p|q', 'x'), ('r', '|'), ('r', '|'), ('r', '|'), ('list', '')`)
	b.drain()
	sends.expect(t, "a y 1; a x 2; p|q x 2")
	b.run("delete from U where app = 'y'")
	afterKill(t, options.Dir).expect("select host, app, n from U", "a x 2; p|q x 2")

	b.run(`insert into S values ('a|b', 'c'), ('a', 'b|c'), ('a', 'b|c')`)
	b.drain()
	b.expect("select host, app, n from U where app like '%c' order by n", "a|b c 1; a b|c 2")

	_, err := b.Register(b.ctx, cache.AutomatonSpec{Source: "subscribe s to S; associate u with U; behavior { lookup(u, 'a|x').app = 'z'; }"})
	wantError(t, err, "app is the key of U")
}

func TestReadersKeepTheirColumns(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		b := open(t, options, `create table S (k varchar, n integer NULL); create table Copy (k varchar, n integer NULL);
			create persistent table P (k varchar primary key, n integer NULL); insert into P values ('a', 0)`)
		sends := b.listen(`subscribe s to S; associate p with P; behavior {
			row<S> r = s; publish('Copy', s); lookup(p, 'a').n += 1; send(r, seqSize(lookup(p, 'a')));
		}`)
		joined := b.follow("select istream(S.k, S.n, P.k) from S join P using (k)")
		fixed, growing := b.subscribeTo("S", cache.SubscribeOptions{}), b.subscribeTo("S", cache.SubscribeOptions{AddedColumns: true})
		changes := b.subscribeTo("P", cache.SubscribeOptions{Changes: true, Snapshot: true})
		b.run("insert into S values ('a', 1)")
		b.drain()
		b.run(`alter table S add x varchar default 'old'; alter table P add x integer; alter table Copy add y integer default 3;
			update P set x = 8; insert into S values ('a', null, 'new')`)
		b.drain()

		sends.expect(t, "a 1 2; a 0 2")
		joined.expect(t, "a 1 a; a NULL a")
		b.expectEvents(fixed, "a 1; a NULL")
		b.expectEvents(growing, "a 1 old; a NULL new")
		b.expectEvents(changes, "insert a 0; update a 1; update a 1; update a 2")
		b.expect("select n, y from Copy", "1 3; NULL 3")
		b.expect("select n, x from P", "2 8") // The automaton has not erased the column that it does not know.

		late := new(journal)
		b.register(cache.AutomatonSpec{Source: "subscribe s to S; behavior { send(s.x); }", FromOldest: true, OnSend: late.onSend})
		b.drain()
		late.expect(t, "old; new")
	})
}

// Each of the saved programs would fail to compile, or mean something else, if it saw the added columns.
func TestSavedProgramsKeepTheirColumnsAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, `create table S (k varchar, n integer); create table Copy (k varchar, n integer);
		create persistent table P (k varchar primary key, label varchar); insert into P values ('a', 'first');
		create stream Named (key, number) as select * from S;
		create stream Labels as select label from S join P using (k)`)
	b.register(cache.AutomatonSpec{Name: "copier", Save: true, Source: "subscribe s to S; behavior { publish('Copy', s); }"})
	b.run("alter table S add label varchar; create stream Wide as select * from S; alter table S add z integer; alter table Named capacity 1 MiB")

	b = afterKill(t, dir)
	b.run("insert into S values ('a', 1, 'own', 2)")
	b.drain()
	b.expect("select key, number, Labels.label, Copy.n, Wide.label from Named, Labels, Copy, Wide", "a 1 first 1 own")
	wantError(t, second(b.Exec(b.ctx, "select z from Wide")), "no column named z")
	b.run("create or replace stream Wide as select * from S; insert into S values ('a', 1, 'own', 3)")
	b.drain()
	b.expect("select z from Wide", "NULL; 3")
}

func TestAReplacedStreamKeepsItsArchiveAndColumns(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, "create table S (n integer); create stream Out archived as select n from S; insert into S values (1)")
	b.register(cache.AutomatonSpec{Name: "reader", Save: true, Source: "subscribe o to Out; behavior { row<Out> r = Sequence(o.n); }"})
	events := b.subscribeTo("Out", cache.SubscribeOptions{From: 1})
	b.run("create or replace stream Out as select nullif(n, 2) as n, n * 2 as twice from S; insert into S values (2)")
	b.expectEvents(events, "1; NULL")
	b.run("create or replace stream Out as select n, n * 3 as twice from S")
	b.drain()
	b.must(b.Close())

	b = open(t, options, "insert into S values (3)")
	b.drain()
	b.expect("select n, twice from Out", "1 NULL; NULL 4; 3 9")
	b.expect("select stopped, events from hwcache.automata a where name = 'reader'", "false 1")
}

func TestChangingASchemaUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	const batches, rows = 300, 50
	b := open(t, cache.Options{}, `create table S (n integer) archived; create stream Out as select n from S;
		create persistent table Total (k integer primary key, n integer); insert into Total values (0, 0)`)
	b.listen("subscribe o to Out; associate total with Total; behavior { lookup(total, '0').n += o.n; }")
	for i := range 40 { // enough guards for batches to be held
		b.listen(fmt.Sprintf("subscribe s to S; behavior { if (s.n == %d) send(s); }", i*100))
	}
	var writers sync.WaitGroup
	progress := make(chan int, batches)
	writers.Go(func() {
		defer close(progress)
		for i := range batches {
			_, err := b.Insert(b.ctx, "S", numbers(i*rows, rows))
			if err == nil {
				_, err = b.Exec(b.ctx, "select * from S [rows 100], Total")
			}
			if err != nil {
				t.Error(err)
			}
			progress <- i
		}
	})
	columns := "n"
	for i := range progress {
		if i%20 == 0 {
			columns += fmt.Sprint(", c", i)
			b.run(fmt.Sprintf("alter table S add c%d varchar; alter table Total add c%[1]d integer; create or replace stream Out as select %s from S", i, columns))
		}
	}
	writers.Wait()
	b.drain()
	const n = batches * rows
	b.expect("select count(*), count(distinct n), count(c0) from Out", fmt.Sprint(n, n, 0))
	b.expect("select n from Total", fmt.Sprint(n*(n-1)/2))
}

// The model is lists of literals. The stream is small, so its rows are open, packed and archived.
func TestRandomAdditionsAgreeWithAModel(t *testing.T) {
	for seed := range uint64(4) {
		random, options := rand.New(rand.NewPCG(seed, 0)), cache.Options{Dir: t.TempDir()}
		const create = `create table S (a varchar, b integer) capacity 4 KiB archived;
			create persistent table P (a varchar, b integer, primary key (a, b))`
		b := open(t, options, create)
		names, stream, table := []string{"a", "b"}, [][]string{}, map[string][]string{}
		var defaults []string
		show := func(rows [][]string) string {
			var shown []string
			for _, row := range rows {
				shown = append(shown, strings.Join(append(slices.Clip(row), defaults[len(row)-2:]...), " "))
			}
			return strings.Join(shown, "; ")
		}
		checkTable := func(b *fixture) {
			var rows [][]string
			for _, row := range table {
				rows = append(rows, row)
			}
			slices.SortFunc(rows, slices.Compare)
			b.expect("select "+strings.Join(names, ", ")+" from P order by a, b", show(rows))
		}
		for range 30 {
			switch random.IntN(8) {
			case 0, 1:
				name, value := fmt.Sprint("c", len(names)), []string{"NULL", "7"}[random.IntN(2)]
				column := fmt.Sprint(name, []string{" integer", " varchar"}[random.IntN(2)], " NULL default ", value)
				b.run("alter table S add " + column + "; alter table P add " + column)
				names, defaults = append(names, name), append(defaults, value)
			case 2:
				clock := b.clock
				b.must(b.Close())
				b = open(t, cache.Options{Dir: options.Dir, Clock: clock}, create)
				b.wait(1e9)
			case 3:
				b.drain()
				checkTable(afterKill(t, options.Dir))
			default:
				var literals []string
				for range random.IntN(60) + 1 {
					row := []string{fmt.Sprint(random.IntN(10)), fmt.Sprint(random.IntN(10))}
					for range random.IntN(len(defaults) + 1) {
						row = append(row, []string{"NULL", "0", "12345"}[random.IntN(3)])
					}
					stream, table[row[0]+" "+row[1]] = append(stream, row), row
					literals = append(literals, "("+strings.Join(row, ", ")+")")
				}
				b.run(fmt.Sprintf("insert into S values %s; insert into P values %[1]s on duplicate key update", strings.Join(literals, ", ")))
			}
			b.expect("select "+strings.Join(names, ", ")+" from S", show(stream))
			checkTable(b)
		}
	}
}

func TestAFullTableGainsNoColumn(t *testing.T) {
	b := open(t, cache.Options{Dir: t.TempDir(), TableBytes: 100_000}, "create persistent table P (n integer primary key)")
	b.insert("P", numbers(0, 1000))
	wantError(t, second(b.Exec(b.ctx, "alter table P add x integer, add y integer, add z integer, add w integer")), "the table is full")
	if table, _ := b.Table("P"); !slices.Equal(table.Schema.Columns(), []tuple.Column{{Name: "n", Type: tuple.Int}}) {
		t.Errorf("P has the columns %s", table.Schema)
	}
}

func TestAReplacementMissesNoWindow(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		const query = "create or replace stream Sums as select coalesce(sum(n), 0) + %d as total from S [range 4 seconds slide 2 seconds]"
		b := open(t, options, "create table S (n integer);"+fmt.Sprintf(query, 0))
		for second := range 12 {
			row := numbers(1, 1)
			row.SetTime(0, tuple.TimeOf(morning.Add(time.Duration(second)*time.Second+time.Millisecond)))
			b.insert("S", row)
			b.clock.Add(time.Second) // With no drain, the old query may not yet have closed its window.
			if second%3 == 2 {
				b.run(fmt.Sprintf(query, 100*second))
			}
		}
		b.drain()
		b.expect("select total % 100 from Sums limit 5", "2; 4; 4; 4; 4")
		b.expect("select count(*) = count(distinct tstamp), max(total) > 800 from Sums", "true true")
	})
}

func TestAReplacementKeepsRunningTotals(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer); create stream Total as select sum(n) as total from S; insert into S values (1), (2)")
	b.run("create or replace stream Total as select sum(n) as total, count(*) as rows from S; insert into S values (4)")
	b.drain()
	b.expect("select total, rows from Total", "1 NULL; 3 NULL; 7 3")
}

func TestOnlyItsProviderAddsToTheTableOfAProvidedAutomaton(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer)")
	b.register(cache.AutomatonSpec{Name: "own", Provided: true, Source: "subscribe s to S; behavior { send(s); }"})
	const alter = "alter table S add x integer"
	wantError(t, second(b.Exec(b.ctx, alter)), "the automaton own uses it")
	b.must(b.ExecScript(b.ctx, cache.ScriptSpec{Source: alter, Provided: true}))
}

// The late stream gains a column before its stream does, and a crash may come between the two.
func TestAFolderOpensWithALateStreamThatIsAColumnAhead(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, "create table S (placed tstamp, n integer) time placed")
	b.must(b.Close())
	var narrow store.Definition
	edit(t, dir, func(s *store.Store) error {
		all, err := s.Definitions()
		narrow = all[slices.IndexFunc(all, func(d store.Definition) bool { return d.Name == "s" })]
		return err
	})
	const alter = "alter table S add column more integer null"
	b.must(open(t, cache.Options{Dir: dir}, alter).Close())
	edit(t, dir, defining(narrow.Kind, narrow.Name, narrow.Body))

	b = open(t, cache.Options{Dir: dir}, "insert into S values (now(), 1), (now() + interval 1 day, 2);"+alter+"; insert into S values (now(), 3, 4)")
	b.expect("select n, more from S union all select n, more from S_late", "1 NULL; 3 4; 2 NULL")
}

func TestANamedStreamMayBeginWithValues(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer); create stream X as (values (1)) union all select n from S")
	b.run("insert into S values (2)")
	b.drain()
	b.expect("select count(*) > 0 from X", "true")
}

func TestAutomataFindARowByARealKey(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (r real); create table R (r real primary key, n integer)")
	b.register(cache.AutomatonSpec{Source: "subscribe e to S; associate t with R; behavior { lookup(t, Identifier(e.r), row<R>{r: e.r}).n += 1; }"})
	b.run("insert into S values (0.123456789), (0.123456789), (0.123456788), (0.5), (0.5)")
	b.drain()
	b.expect("select r, n from R order by r", "0.123456788 1; 0.123456789 2; 0.5 2")
}

func TestAnInsertOfAStarGoesOnAfterItsTargetGainsAColumn(t *testing.T) {
	b := open(t, cache.Options{}, `create table G (a varchar, b varchar); create table H (a varchar, b varchar); insert into G values ('x', 'y');
		create table T (seen tstamp, b varchar); create table U (due tstamp, b varchar); insert into T values ('2026-01-01', 'y');
		create table Stamped (seen tstamp, a varchar, b varchar default '');
		alter table H add c varchar; alter table U add c varchar;
		insert into H select * from G; insert into U select * from T; insert into Stamped select * from G`)
	b.expect("select a, b, c from H", "x y NULL")
	b.expect("select due, b, c from U", "2026-01-01T00:00:00Z y NULL")
	b.expect("select a, b from Stamped", "x y")
	b.run("create table Both (arrived tstamp, seen tstamp, b varchar default ''); insert into Both select * from T")
	b.expect("select seen, b from Both", "2026-01-01T00:00:00Z y")
}

func TestOnConflictMaySetAKeyToItself(t *testing.T) {
	b := open(t, cache.Options{}, `create table P (k integer primary key, n integer); insert into P values (1, 1);
		insert into P values (1, 2) on conflict (k) do update set k = excluded.k, n = excluded.n`)
	b.expect("select k, n from P", "1 2")
}

func TestAPersistentRowKeepsItsNulls(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, "create table S (a integer null, b integer null); create table Before (a integer null, b integer null)")
	b.register(cache.AutomatonSpec{Name: "last", Save: true, Source: `subscribe s to S; persistent row<S> last;
		behavior { if (last != NULL) publish('Before', last); last = s; }`})
	b.run("insert into S values (null, 0)")
	b.drain()
	b.must(b.Close())
	b = open(t, options, "insert into S values (1, 1)")
	b.drain()
	b.expect("select a, b from Before", "NULL 0")
}
