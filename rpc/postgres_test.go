package rpc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

const createKinds = "create table Kinds (k varchar primary key, n integer null, r real default 0.5, b boolean null, at tstamp null)"

// servePostgres returns the address of a new listener.
func (f *fixture) servePostgres() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = f.server.ServePostgres(listener) }()
	return listener.Addr().String()
}

func postgresURL(address, token string) string {
	return "postgres://me:" + token + "@" + address + "/home"
}

// A pgClient is pgx, with short ways to check its answers.
type pgClient struct {
	*pgx.Conn
	t testing.TB
}

func (f *fixture) dialPostgres(token string) pgClient {
	conn := must(pgx.Connect(f.t.Context(), postgresURL(f.servePostgres(), token)))
	f.t.Cleanup(func() { conn.Close(context.Background()) })
	return pgClient{conn, f.t}
}

func (c pgClient) try(sql string, args ...any) (string, error) {
	rows, _ := c.Query(c.t.Context(), sql, args...)
	all, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	if tag := rows.CommandTag(); !tag.Select() && !strings.HasPrefix(tag.String(), "FETCH") {
		return tag.String(), err
	}
	return fmt.Sprint(all), err
}

// gives checks a statement's rows, or its tag if it has none.
func (c pgClient) gives(want, sql string, args ...any) {
	c.t.Helper()
	if got, err := c.try(sql, args...); err != nil || got != want {
		c.t.Errorf("%.300s: got %.500s and %v, want %s", sql, got, err, want)
	}
}

func (c pgClient) fails(want, sql string, args ...any) {
	c.t.Helper()
	_, err := c.try(sql, args...)
	failsWith(c.t, err, want)
}

// failsWith looks for want in the error, written as "CODE at POSITION: message".
func failsWith(t testing.TB, err error, want string) {
	t.Helper()
	got := fmt.Sprint(err)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		got = fmt.Sprintf("%s at %d: %s", e.Code, e.Position, e.Message)
	}
	if !strings.Contains(got, want) {
		t.Errorf("got the error %.300s, want %s", got, want)
	}
}

func (c pgClient) copyOut(sql string) string {
	var out strings.Builder
	must(c.PgConn().CopyTo(c.t.Context(), &out, sql))
	return out.String()
}

func (c pgClient) copyIn(sql, data string) error {
	_, err := c.PgConn().CopyFrom(c.t.Context(), strings.NewReader(data), sql)
	return err
}

func TestPostgresValuesInEveryMode(t *testing.T) {
	f := newFixture(t, cache.Options{})
	c := f.dialPostgres("touch")
	c.gives("CREATE TABLE", createKinds)
	at := time.Date(1999, 3, 4, 5, 6, 7, 80_900_000, time.UTC)
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		key := "it's \\ \"é\"\n$1 " + mode.String()
		c.gives("INSERT 0 1", "insert into Kinds values ($1, $2, $3, $4, $5)", mode, key, int64(math.MinInt64), 1e-300, true, at)
		var got struct {
			k  string
			n  int64
			r  float64
			b  bool
			at time.Time
		}
		check(c.QueryRow(t.Context(), `select k, n, r, b, "at" from "public"."kinds" where at = $2 and k = $1`, mode, key, at).Scan(&got.k, &got.n, &got.r, &got.b, &got.at))
		prints(t, fmt.Sprint(got.k, got.n, got.r, got.b, got.at.UTC()), fmt.Sprint(key, int64(math.MinInt64), 1e-300, true, at))
		c.gives("UPDATE 1", "update Kinds set n = $1, b = $2 where k = $3", mode, nil, nil, key)
		c.gives("[[<nil> <nil> <nil>]]", "select n, b, r + $2 from Kinds where k = $1", mode, key, nil)
		c.gives("DELETE 1", "delete from Kinds where r < $1", mode, 1.5)
	}
	c.gives("[[+Inf -Inf NaN 1e+15 0.0001]]", "select 1e308 * 10, -1e308 * 10, sqrt(-1), 1e15, 0.0001", pgx.QueryExecModeSimpleProtocol)
	must(f.cache.Exec(t.Context(), "insert into Kinds (k) values (?)", tuple.StringValue("a\x00b\xff")))
	c.gives("[[a\ufffdb\ufffd]]", "select k from Kinds")
	c.gives("[[-21 86405 -1]]", "select '-1 day 3 hours'::interval / 3600000000000, '1 day 0:00:05'::interval / 1000000000, '-1 days +23:59:59'::interval / 1000000000")
	c.gives("[[true]]", "select '2026-07-01 12:00'::date = '2026-07-01'::date")
	c.gives("[[a\tb'A😀 x;'y 3600000000000 1.5 2]]", `select E'a\tb\'\x41\uD83D\uDE00', $q$x;'y$q$, '1 hour'::interval, /* a /* b */ c */ '1.5'::numeric, 2::int4 -- end`)
	check(c.Ping(t.Context()))
}

func TestPostgresDescribesStatements(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.exec(createKinds)
	c := f.dialPostgres("touch")
	for sql, want := range map[string]string{
		"select * from Kinds": "[] timestamp:1184 k:25 n:20 r:701 b:16 at:1184",
		"select n + $2 as m from Kinds where at > $1 and k like $3 limit $4":     "[1184 20 25 20] m:20",
		"select $1 as a, $2::float8 as b, $3 as c from Kinds where n = $3":       "[25 701 20] a:25 b:701 c:20",
		"select k from Kinds [since $1] where b = $2 and r in ($3, 2.5)":         "[1184 16 701] k:25",
		"insert into Kinds (at, k, n) values ($1, $2, 1 + $3)":                   "[1184 25 20]",
		"insert into Kinds (k) values ($1) on conflict do update set n = n + $2": "[25 20]",
		"update Kinds set b = $1, r += $2 where n = $3":                          "[16 701 20]",
		"delete from Kinds where at < $1":                                        "[1184]",
		"show tables":                                                            "[] Tablename:25",
		"select relname, relhasindex from pg_class where oid = $1":               "[20] relname:25 relhasindex:16",
	} {
		description, err := c.PgConn().Prepare(t.Context(), "", sql, nil)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
			continue
		}
		got := fmt.Sprint(description.ParamOIDs)
		for _, field := range description.Fields {
			got += fmt.Sprint(" ", field.Name, ":", field.DataTypeOID)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
	c.gives("[]", "select * from Kinds")
	f.exec("alter table Kinds add column more integer null")
	c.fails("0A000 at 0: cached plan must not change result type", "select * from Kinds")
	c.gives("[]", "select * from Kinds") // pgx has prepared it again

	f.exec("create view Span as select 1 as lo, 100 as hi")
	c.gives("[[1 100]]", "select * from Span")
	f.exec("create or replace view Span as select 100 as hi, 1 as lo")
	c.fails("0A000 at 0: cached plan must not change result type", "select * from Span")
}

func TestPostgresErrors(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.populate()
	c := f.dialPostgres("touch")
	for sql, want := range map[string]string{
		"select 'é', from T":                        "42601 at 13: ",
		"select E'é\\n',\r\n  nope from public.T":   "42703 at 19: there is no column named nope",
		"select n from public.Nope":                 "42P01 at 22: there is no table named Nope",
		"select nope(n) from T":                     "42883 at 8: ",
		"select n = s from T":                       "42000 at ",
		"select cast(s as integer) from T":          "22000 at ",
		"insert into P values ('a', 2)":             "23505 at ",
		"select 5 # 3":                              "42601 at 10: there is no such operator",
		"select 'a":                                 "42601 at 8: this quote or comment is never closed",
		"select ?":                                  "write parameters as $1",
		"select istream(n) from T":                  "0A000 at 0: this select is continuous",
		"copy T to '/etc/passwd'":                   "42601 at 8: expected FROM STDIN or TO STDOUT",
		"copy (drop table P) to stdout":             "42601 at 7: expected a select",
		"declare c cursor for delete from P":        "42601 at 22: expected a select",
		"fetch 1 from nope":                         "34000 at 0",
		"fetch backward 1 from c":                   "0A000 at 7",
		"set role other":                            "0A000 at 0: role is always none",
		"set client_encoding to 'LATIN1'":           "0A000 at 0: client_encoding is always UTF8",
		"set time zone 'Nowhere'":                   "22023",
		"show nope":                                 "42704",
		"select * from pg_catalog.pg_stat_activity": "42P01 at 15: the catalog has no table",
		"select nope from pg_class":                 "42703 at 8",
	} {
		c.fails(want, sql, pgx.QueryExecModeSimpleProtocol)
		c.fails(want, sql)
	}
	c.fails("42703 at 29", "select $10, $2 from T where x")
	c.fails("42601 at 11: only one statement", "select 1; select 2")
	failsWith(t, c.PgConn().ExecParams(t.Context(), "select $1 + 1", [][]byte{[]byte("x")}, nil, nil, nil).Read().Err, `22P02 at 0: parameter $1: "x" is not`)
	c.gives("[[3]]", "select count(*) from T")
}

func TestPostgresNeverReportsAFalseRollback(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.populate()
	c, ctx := f.dialPostgres("touch"), t.Context()

	tx := must(c.Begin(ctx))
	c.gives("DELETE 0", "delete from P where k = 'z'")
	c.fails("42P01", "insert into Nope values (1)")
	check(tx.Rollback(ctx)) // Nothing has changed, so it is true.

	tx = must(c.Begin(ctx))
	c.gives("INSERT 0 1", "insert into P values ('b', 1)")
	check(must(tx.Begin(ctx)).Rollback(ctx))
	inner := must(tx.Begin(ctx))
	c.gives("INSERT 0 1", "insert into P values ('c', 1)")
	failsWith(t, inner.Rollback(ctx), "0A000 at 0: cannot roll back 1 write")
	failsWith(t, tx.Rollback(ctx), "0A000 at 0: cannot roll back 2 writes")

	c = f.dialPostgres("touch") // pgx closes a connection whose rollback has failed
	tx = must(c.Begin(ctx))
	c.gives("INSERT 0 1", "insert into P values ('d', 1)")
	c.fails("(not undone: 1 write before this one)", "insert into P values ('d', 1)")
	check(tx.Commit(ctx)) // PostgreSQL would answer ROLLBACK.

	_, err := c.Exec(ctx, "insert into P values ('e', 1); insert into P values ('a', 1); insert into P values ('x', 1)")
	failsWith(t, err, "(not undone: 1 write before this one)")
	batch := new(pgx.Batch)
	for _, key := range []string{"f", "a", "y"} {
		batch.Queue("insert into P values ($1, 1)", key)
	}
	failsWith(t, c.SendBatch(ctx, batch).Close(), "(not undone: 1 write before this one)")

	tx = must(c.BeginTx(ctx, pgx.TxOptions{AccessMode: pgx.ReadOnly}))
	c.fails("25006", "delete from P")
	c.gives("SET", "set local application_name = 'brief'")
	c.gives("[[brief]]", "show application_name")
	check(tx.Rollback(ctx))
	c.gives("[[]]", "show application_name")
	tx = must(c.Begin(ctx))
	c.gives("SET", "set local application_name = 'brief'")
	c.gives("SET", "set application_name = 'lasting'")
	check(tx.Commit(ctx))
	c.gives("[[lasting]]", "show application_name")
	c.gives("[[a] [b] [c] [d] [e] [f]]", "select k from P order by k")
}

// fillNumbered makes the table T, with the numbers from 0 up to count.
func (f *fixture) fillNumbered(count int) {
	f.exec(createNumbered)
	rows := tuple.NewBatch(must(f.server.core.Table("T")).Schema)
	for n := range count {
		check(rows.Append(0, tuple.IntValue(int64(n)), tuple.StringValue("x")))
	}
	must(f.cache.Insert(f.t.Context(), "T", rows))
}

func TestPostgresCursors(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.fillNumbered(10_000)
	c := f.dialPostgres("look")
	c.gives("BEGIN", "begin")
	c.gives("DECLARE CURSOR", "declare old no scroll cursor for select n from T where n >= $1", 1)
	c.gives("DECLARE CURSOR", `declare "New" cursor with hold for select istream(n) from T where s = $1`, "new")
	c.fails("42P03", "declare old cursor for select 1")
	f.exec("insert into T values (-1, 'new'), (-2, 'no'), (-3, 'new'), (20000, 'new')")
	c.gives("[[1] [2]]", "fetch 2 from old")
	c.gives("MOVE 9995", "move forward 9995 in old")
	c.gives("[[9998] [9999]]", "fetch all old")
	c.gives("[]", "fetch old")
	c.gives("COMMIT", "commit")
	c.fails("34000", "fetch old")

	c.gives("[[-1] [-3]]", `fetch 2 from "New"`)
	c.gives("[[20000]]", `fetch all from "New"`)
	prints(t, f.server.core.Status().Connections[0].Following, "[select istream(n) from T where s = ?]")
	c.gives("SET", "set statement_timeout = 20")
	c.fails("57014 at 0: the statement ran for longer than statement_timeout", `fetch all from "New"`)
	c.gives("RESET", "reset statement_timeout")
	f.exec("insert into T values (7, 'new')")
	c.gives("[[7]]", `fetch "New"`) // A fetch that timed out with no rows has lost none.

	// A reader that does not fetch holds up no writer, and gets every row up to the error.
	wide := tuple.StringValue(strings.Repeat("x", 256<<10))
	c.gives("DECLARE CURSOR", "declare wide cursor for select istream(n, s) from T")
	for n := range 20 {
		must(f.cache.Exec(t.Context(), "insert into T values (?, ?)", tuple.IntValue(int64(n)), wide))
	}
	f.await("the cut-off", func(s clients.Status) bool { return len(s.CutOffs) == 1 })
	c.gives("MOVE 12", "move 12 in wide")
	c.fails("53000 at 0: the continuous select has ended", "move 20 in wide")
	c.gives("DISCARD ALL", "discard all", pgx.QueryExecModeSimpleProtocol)
	prints(t, f.server.core.Access.Used(backend.Reader, backend.ContinuousQueries), "0")
}

func TestPostgresStreamsUntilCanceledOrLeft(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.fillNumbered(10_000)
	c := f.dialPostgres("look")
	following := func(s clients.Status) bool {
		return slices.ContainsFunc(s.Connections, func(c clients.ConnectionStatus) bool { return len(c.Following) > 0 })
	}
	ended := make(chan error)
	follow := func() {
		in, out := io.Pipe()
		go func() {
			_, err := c.PgConn().CopyTo(t.Context(), out, "copy (select istream(n, s) from T) to stdout (format csv)")
			ended <- err
		}()
		f.await("the select", following)
		f.exec("insert into T values (1, 'a,b')")
		line := make([]byte, 100)
		prints(t, string(line[:must(in.Read(line))]), "1,\"a,b\"\n")
	}
	follow()
	check(c.PgConn().CancelRequest(t.Context()))
	failsWith(t, <-ended, "57014 at 0: the statement was canceled")

	go func() {
		_, err := c.try("select sum(a.n + b.n + c.n) from T a, T b, T c")
		ended <- err
	}()
	f.await("the select", func(clients.Status) bool {
		return f.server.core.Access.Used(backend.Reader, backend.RunningQueries) == 1
	})
	check(c.PgConn().CancelRequest(t.Context()))
	failsWith(t, <-ended, "57014 at 0: the statement was canceled")

	follow()
	check(c.PgConn().Conn().(*net.TCPConn).CloseWrite())
	<-ended
	f.await("that it has gone", func(s clients.Status) bool { return len(s.Connections)+len(s.Queries) == 0 })

	c = f.dialPostgres("look")
	follow()
	check(f.server.Close())
	failsWith(t, <-ended, "57P01")
}

func TestPostgresCopy(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.exec(createKinds)
	c := f.dialPostgres("touch")
	rows := [][]any{{"a\tb\\N\r\n,\"'é", 1, 2.5, true, time.Unix(1767614400, 5000)}, {"", nil, -1e100, nil, nil}, {`\.`, -1, 0.0, false, nil}}
	prints(t, must(c.CopyFrom(t.Context(), pgx.Identifier{"public", "Kinds"}, []string{"k", "n", "r", "b", "at"}, pgx.CopyFromRows(rows))), "3")
	text := c.copyOut("copy Kinds to stdout")
	prints(t, text, "a\\tb\\\\N\\r\\n,\"'é\t1\t2.5\tt\t2026-01-05 12:00:00.000005+00\n\t\\N\t-1e+100\t\\N\t\\N\n\\\\.\t-1\t0\tf\t\\N\n")
	for _, options := range []string{"", "binary", "csv", "(format csv, header, delimiter ';', null 'none', quote '''', escape '\\')", "with delimiter as ',' null as 'x' header"} {
		data := c.copyOut("copy Kinds to stdout " + options)
		f.exec("delete from Kinds")
		check(c.copyIn("copy Kinds from stdin "+options, data))
		prints(t, c.copyOut("copy Kinds to stdout"), text)
	}

	f.exec("delete from Kinds")
	check(c.copyIn("copy Kinds from stdin csv header", "\ufeff\r\nN, K\r\n 1,x\r\n\r\n,\r2,z"))
	c.gives("[[x 1 0.5] [ <nil> 0.5] [z 2 0.5]]", "select k, n, r from Kinds")
	for data, want := range map[string]string{
		"k,n\nq,1\n\"r\n\",2\ns,two\n": `22P02 at 0: COPY Kinds, line 5: column n: "two" is not a valid integer`,
		"k;n\nq;1\n":                   "22P04 at 0: COPY Kinds, line 2: expected 5 fields, found 1",
		"k,m\nq,1\n":                   `line 1: Kinds has no column "m"`,
		"k,r\nq,\n":                    "23502",
		"k\n\"q\n":                     "a quote is never closed",
		"k\nq\n\\.\nr\n":               `more data after \.`,
		"k\nq\nx\n":                    "23505",
	} {
		failsWith(t, c.copyIn("copy Kinds from stdin csv header", data), want)
	}
	failsWith(t, c.copyIn("copy Kinds from stdin binary", "q\t1\t2\t\\N\t\\N\nr\t1\t2\t\\N\t\\N\n"), "does not start as the binary format does")
	_, err := c.PgConn().CopyFrom(t.Context(), io.MultiReader(strings.NewReader("q\n"), brokenReader{}), "copy Kinds (k) from stdin")
	failsWith(t, err, "57014")
	c.gives("[[3]]", "select count(*) from Kinds")
	prints(t, bytes.Count([]byte(c.copyOut("copy (select * from Kinds where false) to stdout binary")), []byte("PGCOPY")), "1")
}

type brokenReader struct{}

func (brokenReader) Read([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestPostgresTokensAndQuotas(t *testing.T) {
	f := newFixture(t, cache.Options{})
	address := f.servePostgres()
	for token, want := range map[string]string{"touc": "28P01", "": "28P01", "count": "42501 at 0: the token for metrics cannot"} {
		_, err := pgx.Connect(t.Context(), postgresURL(address, token)+"?sslmode=disable")
		failsWith(t, err, want)
	}
	c := f.dialPostgres("look")
	f.fillNumbered(10_000)
	for i := range backend.Reader.Quota().Shared[backend.Cursors] {
		c.gives("DECLARE CURSOR", fmt.Sprint("declare c", i, " cursor for select * from T"))
	}
	c.fails("53000 at 0: too many open cursors", "declare more cursor for select * from T")
	c.gives("[[10000]]", "select count(*) from T")
	c.gives("CLOSE CURSOR ALL", "close all")
	for i := range 300 { // more text than the quota of prepared statements
		c.gives(fmt.Sprint("[[", i, "]]"), fmt.Sprint("select /*", strings.Repeat(" ", 1000), "*/ ", i, " + $1"), 0)
	}
	c.fails("54000", "select 1 from generate_series(1, 100000000), pg_class")
	c.fails("54000 at 0: ", "select '"+strings.Repeat("x", backend.Reader.Quota().RequestBytes)+"'")

	release := must(f.server.core.Access.AcquireMany(backend.Admin, backend.Admin.Quota().Shared[backend.Connections], backend.Connections))
	defer release()
	_, err := pgx.Connect(t.Context(), postgresURL(address, "touch"))
	failsWith(t, err, "53300")
}

func TestPostgresTLS(t *testing.T) {
	f, _ := serveTLS(t)
	url := postgresURL(f.servePostgres(), "look")
	_, err := pgx.Connect(t.Context(), url+"?sslmode=disable")
	failsWith(t, err, "28000 at 0: this server takes tokens only over TLS")
	c := pgClient{must(pgx.Connect(t.Context(), url+"?sslmode=require&max_protocol_version=3.2")), t}
	defer c.Close(t.Context())
	f.exec(createNumbered)
	c.gives("DECLARE CURSOR", "declare c cursor for select istream(n) from T")
	c.gives("SET", "set statement_timeout = '200ms'")
	c.fails("57014", "fetch c") // The watch for a hang-up has run, and must leave the TLS session usable.
	c.gives("RESET", "reset all")
	c.gives("[[me home]]", "select current_user, current_database()")
}

func tryEverythingOverPostgres(t *testing.T) {
	statements := map[string]backend.Role{
		"copy P to stdout": backend.Reader, "copy P from stdin": backend.Admin, "select * from pg_class": backend.Reader,
		"declare c cursor for select istream(n) from T": backend.Reader,
	}
	for sql, needs := range statementAccess {
		statements[sql] = needs
	}
	for token, role := range map[string]backend.Role{"look": backend.Reader, "touch": backend.Admin} {
		for sql, needs := range statements {
			attempt(t, token+" "+sql, cache.Options{}, role, needs, func(f *fixture, allowed bool) {
				c := f.dialPostgres(token)
				var err error
				if strings.HasSuffix(sql, "stdin") {
					err = c.copyIn(sql, "b\t1\n")
				} else {
					_, err = c.Exec(f.t.Context(), sql)
				}
				failsWith(f.t, err, map[bool]string{true: "<nil>", false: "42501 at 0: a reading token cannot"}[allowed])
			})
		}
	}
}
