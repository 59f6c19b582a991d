package cache_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

func (b *fixture) refuse(statement, want string) {
	b.t.Helper()
	_, err := b.Exec(b.ctx, statement)
	wantError(b.t, err, want)
}

func TestOnConflict(t *testing.T) {
	const all = "select k, n, note from C order by k"
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, "create table C (k varchar primary key, n integer, note varchar default '-'); create table S (n integer)")
	b.run("insert into C values ('a', 1, 'first'), ('a', 2, 'second') on conflict do nothing")
	b.run("insert into C (k, n) values ('a', 10), ('b', 5), ('b', 6)\n on conflict (k) do\nupdate set n = C.n + excluded.n")
	b.expect(all, "a 11 first; b 11 -")
	b.run("insert into C select k, 3, 'less' from C on conflict do update set note = excluded.note, n -= 1 where k = 'b'")
	b = b.restart(options)
	b.expect(all, "a 11 first; b 10 less")

	for statement, want := range map[string]string{
		"insert into C values ('c', 1), ('a', 1) on conflict do update set n = cast(note as integer)": "first",
		"insert into C values ('c', 1) on conflict (n) do nothing":                                    "only on its key, (k)",
		"insert into C values ('a', 1) on conflict do update set k = 'z'":                             "cannot change the key",
		"insert into C values ('c', 1) on conflict do update set n = (select 1 from C)":               "no subquery",
		"insert into C values ('c', 1) on conflict do update set m = 1":                               "no column m",
		"insert into S values (1) on conflict do nothing":                                             "is a stream",
	} {
		b.refuse(statement, want)
	}
	b.expect(all, "a 11 first; b 10 less")
}

func TestOnConflictLosesNoCount(t *testing.T) {
	b := open(t, cache.Options{}, "create table C (k integer primary key, n integer)")
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for range 100 {
				if _, err := b.Exec(b.ctx, "insert into C values (1, 1) on conflict do update set n = n + 1"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	b.expect("select n from C", "800")
}

func TestViews(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, `create table P (k integer primary key, text varchar); create table S (n integer)
		insert into P values (1, '10'), (2, 'x'), (3, '30')
		create view Odd (k, v) as select k, cast(text as integer) from P where k % 2 = 1
		create view Total as select sum(v) as v from odd
		create view Large as select n from S where n > 5
		create stream Seen as select istream(n) from Large`)
	b = b.restart(options)
	b.run("insert into S values (1), (9)")
	b.drain()
	b.expect("select n from Seen", "9")
	b.expect("select v from Total", "40")
	b.expect("show table Odd", "k integer ; v integer ")
	b.run("create or replace view Odd (k, v) as select k, cast(text as integer) from P where k <> 2 and k < 3; create view if not exists Odd as select 1")
	b.expect("select v from Total", "10")

	b.run("update P set text = 'bad' where k = 1")
	for statement, want := range map[string]string{
		"select 1,\n  v from Total":                         `query:2:10: "bad"`,
		"create view Odd as select 1":                       "exists already",
		"create view P as select 1":                         "as a table",
		"create view Flows as select 1":                     "as a table",
		"create table Odd (n integer)":                      "as a view",
		"create view V as select nonesuch from P":           "no column named nonesuch",
		"create view V as select istream(n) from S":         "CREATE STREAM",
		"create or replace view Odd as select v from Total": "cannot read itself",
		"drop view Large":                                   "the named stream Seen uses it",
		"drop view P":                                       "no view",
	} {
		b.refuse(statement, want)
	}
	b.run("drop view Odd; drop view if exists Odd")
	b = b.restart(options)
	b.refuse("select * from Total", "query:1:15: in the view Total: there is no table named odd")
}

func TestOneMistakeGivesOneErrorAtItsPlace(t *testing.T) {
	const statement = `select * from Flows match_recognize (
partition by saddr
measures A.nbytes as n
pattern (A B+)
define B as nbytes > > 1)`
	for _, end := range []string{"", ";"} {
		var errs []string
		b := open(t, cache.Options{}, "")
		for s, err := range b.Script("x.cql", statement+end+"\nselect 1") {
			if err != nil {
				errs = append(errs, err.Error())
			} else if s.Kind() != "select" {
				t.Errorf("a part of it was taken for a %s", s.Kind())
			}
		}
		if len(errs) != 1 || !strings.HasPrefix(errs[0], "x.cql:5:22:") {
			t.Errorf("ending in %q it gives %q", end, errs)
		}
	}
}
