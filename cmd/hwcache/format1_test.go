package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

const format1 = "testdata/format1"

// edgeValues has a list of values for each column of Edges and Past after the
// first. Row n takes item n of each list, wrapping around.
var edgeValues = [][]tuple.Value{
	eachAs(tuple.IntValue, 0, -1, 63, 64, -65, math.MaxInt32+1, 5<<30, 1<<53+1, math.MaxInt64, math.MinInt64),
	eachAs(tuple.RealValue, math.Copysign(0, -1), 0.1, -1e300, math.MaxFloat64, math.SmallestNonzeroFloat64, math.Inf(1), math.Inf(-1), math.NaN()),
	eachAs(tuple.BoolValue, false, true),
	eachAs(tuple.TstampValue, 0, 1, 1<<31*1e9, math.MaxInt64, math.MaxInt64+1, math.MaxUint64),
	eachAs(tuple.StringValue, "", "\x00", "a\x00b", "\xff\xfe", "Größe 🙂", "'\"\\\r\n", "1", strings.Repeat("long ", 1000)),
}

const edgeRows = 10

func eachAs[T any](value func(T) tuple.Value, items ...T) (values []tuple.Value) {
	for _, item := range items {
		values = append(values, value(item))
	}
	return values
}

func edgeRow(n int) []tuple.Value {
	row := []tuple.Value{tuple.IntValue(int64(n))}
	for _, column := range edgeValues {
		row = append(row, column[n%len(column)])
	}
	return row
}

// keyTables have the values of edgeValues as their keys, in this order.
var keyTables = []string{"ByInt", "ByReal", "ByBool", "ByTime", "ByText"}

// storedAnswers holds the query results from the server that wrote a data folder.
type storedAnswers struct {
	Written time.Time      `json:"written"`
	Tables  []storedAnswer `json:"tables"`
}

type storedAnswer struct {
	Name     string   `json:"name"`
	Columns  string   `json:"columns"` // a standard table may gain more
	Capacity int64    `json:"capacity,omitempty"`
	Rows     []string `json:"rows"`
	Times    []uint64 `json:"times"`
}

// answer reads a table's rows in a form that does not depend on any output format.
func (p *serveProcess) answer(client *clients.Client, table, columns string) storedAnswer {
	p.t.Helper()
	answer := storedAnswer{Name: table, Columns: columns}
	result := p.exec(client, fmt.Sprintf("select tstamp, %s from `%s`", columns, table))
	for row := range result.Rows.Len() {
		values := result.Rows.Values(row, nil)
		answer.Rows, answer.Times = append(answer.Rows, exactly(values[1:])), append(answer.Times, values[0].Bits())
	}
	return answer
}

func exactly(values []tuple.Value) string {
	var cells []string
	for _, v := range values {
		if v.Type() == tuple.String {
			cells = append(cells, fmt.Sprintf("%+q", v.Text()))
		} else {
			cells = append(cells, fmt.Sprintf("%s:%x", v.Type(), v.Bits()))
		}
	}
	return strings.Join(cells, " ")
}

// eventually waits for a select to give these rows, written as "a b; c d".
func (p *serveProcess) eventually(client *clients.Client, query, want string) {
	p.t.Helper()
	for got := ""; ; time.Sleep(10 * time.Millisecond) {
		result, err := client.Exec(p.ctx, query)
		if err == nil {
			var lines []string
			for row := range result.Rows.Len() {
				lines = append(lines, strings.Trim(fmt.Sprint(result.Rows.Values(row, nil)), "[]"))
			}
			got = strings.Join(lines, "; ")
		} else if !errors.As(err, new(*clients.Error)) { // The table may not exist yet.
			p.check(fmt.Errorf("%s gave %q and not %q, until: %w", query, got, want, err))
		}
		if err == nil && got == want {
			return
		}
	}
}

func format1Source(name string) string { return filepath.Join(format1, "sources", name) }

func format1FleetFlags(broker string) []string {
	return []string{
		"--nats", broker, "--site", "home", "--export", "Readings", "--import", "Pulses=AllPulses",
		"--job", format1Source("job.cql"), "--job", format1Source("pulses.gapl"), "--work", "all", "--collect",
	}
}

// sendPulse has another site export one row.
func sendPulse(t *testing.T, broker string, n int) {
	site := startServe(t, nil, "--nats", broker, "--site", "shed", "-c", format1Source("job.cql"), "--export", "Pulses")
	site.exec(site.dial(), fmt.Sprintf("insert into Pulses values (%d)", n))
}

func TestReleasedFormat1(t *testing.T) {
	t.Parallel()
	serveCopy := func(t *testing.T, args ...string) (*serveProcess, *clients.Client) {
		folder := shortTempDir(t)
		if err := os.CopyFS(folder, os.DirFS(filepath.Join(format1, "data"))); err != nil {
			t.Fatal(err)
		}
		p := startServe(t, nil, append(args, "--data", folder)...)
		return p, p.dial()
	}

	t.Run("contents", func(t *testing.T) {
		p, client := serveCopy(t)
		checkFormat1Contents(p, client)
		if strings.Contains(p.log(), "damaged") {
			t.Error(p.log())
		}
		checkFormat1Works(p, client)
	})

	t.Run("backup", func(t *testing.T) {
		folder := shortTempDir(t)
		empty := startServe(t, nil, "--data", folder)
		empty.terminate()
		empty.do("restore", filepath.Join(format1, "backup"))
		p := startServe(t, nil, "--data", folder)
		checkFormat1Contents(p, p.dial())
	})

	t.Run("good copy", func(t *testing.T) {
		folder := shortTempDir(t)
		err := errors.Join(os.CopyFS(folder, os.DirFS(filepath.Join(format1, "data"))), os.Remove(filepath.Join(folder, "hwcache.db")))
		if err != nil {
			t.Fatal(err)
		}
		startServe(t, nil, "--data", folder).answers("select count(*), (select count(*) from Totals where name = 'logged') from Edges", "10,0")
	})

	t.Run("tokens", func(t *testing.T) {
		p, _ := serveCopy(t, "--listen", "0")
		for file, denied := range map[string]error{"read.token": clients.ErrDenied, "admin.token": nil} {
			token, err := os.ReadFile(filepath.Join(format1, "data", file))
			p.check(err)
			client, err := clients.Dial(p.ctx, p.printed["rpc"], clients.Options{Token: strings.TrimSpace(string(token))})
			p.check(err)
			defer client.Close()
			p.exec(client, "select * from Totals")
			if _, err := client.Exec(p.ctx, "delete from Totals"); !errors.Is(err, denied) {
				t.Errorf("a write with %s gave %v", file, err)
			}
		}
	})

	t.Run("household and alerts", func(t *testing.T) {
		posted := make(chan string, 100)
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			posted <- string(body)
		}))
		t.Cleanup(hook.Close)
		p, client := serveCopy(t, "--household", "--webhook", hook.URL, "--notify-sends", "adder")
		p.download("192.168.1.20", "3e9") // This uses up the allowance, even if a new month has begun.
		p.do("allowance", "list").shows("Kitchen", "2 GB a month", "used up")
		p.eventually(client, "select macaddr from Busy limit 1", tabletMAC)
		for undelivered := ""; !strings.Contains(undelivered, `["porch",42]`); {
			select {
			case undelivered = <-posted:
			case <-p.ctx.Done():
				t.Fatalf("the send that waited in Unsent has not come:\n%s", p.log())
			}
		}
	})

	t.Run("fleet", func(t *testing.T) {
		broker := (&fleetlab.Lab{Host: t}).StartBroker(testenv.Program(t, "nats-server"), "").URL
		p, client := serveCopy(t, format1FleetFlags(broker)...)
		sendPulse(t, broker, 30)
		p.eventually(client, "select n, source_site from AllPulses", "30 shed")
		p.eventually(client, "select total from PulseTotal", "42") // the partition had 12
	})
}

func checkFormat1Contents(p *serveProcess, client *clients.Client) {
	t := p.t
	var stored storedAnswers
	text, err := os.ReadFile(filepath.Join(format1, "answers.json"))
	p.check(errors.Join(err, json.Unmarshal(text, &stored)))
	for _, want := range stored.Tables {
		got := p.answer(client, want.Name, want.Columns)
		if !slices.Equal(got.Rows, want.Rows) {
			t.Errorf("%s has\n%.300q\nwant\n%.300q", want.Name, got.Rows, want.Rows)
		}
		// If this machine's clock is behind, rows with future timestamps are read as if they had just arrived.
		if time.Now().After(stored.Written) && !slices.Equal(got.Times, want.Times) {
			t.Errorf("%s has the times %v, want %v", want.Name, got.Times, want.Times)
		}
		if query := "select capacity from hwcache.tables where name = '" + want.Name + "'"; want.Capacity != 0 && p.number(client, query) != want.Capacity {
			t.Errorf("%s has a capacity of %d, want %d", want.Name, p.number(client, query), want.Capacity)
		}
	}

	// These checks do not depend on the answers that the old server recorded.
	for _, table := range []string{"Edges", "Past"} {
		var want []string
		for n := range edgeRows {
			want = append(want, exactly(edgeRow(n)))
		}
		if got := p.answer(client, table, "n, i, r, b, t, s").Rows; !slices.Equal(got, want) {
			t.Errorf("%s has\n%.300q\nwant\n%.300q", table, got, want)
		}
	}
	p.answers("select name, total from Totals order by name", "logged,1", "readings,42")
	p.answers("select sensor, coalesce(twice, -1) from Doubled", "porch,42", "attic,-1")
	if _, err := client.Table(p.ctx, "Dropped"); !errors.Is(err, clients.ErrNotFound) {
		t.Errorf("a table that was dropped gives %v", err)
	}
}

// checkFormat1Works changes the stored data, and checks that the changes persist.
func checkFormat1Works(p *serveProcess, client *clients.Client) {
	p.answers("select name, stopped from hwcache.automata order by name", "adder,false", "stranded,true")
	p.answers("select name, stopped from hwcache.queries order by name", "Busy,true", "Doubled,false", "Sums,false")
	p.exec(client, "insert into Readings values ('cellar', 4)", "insert into `Größe mit Raum` values ('new')",
		"insert into Past values (10, 0, 0, false, 0, '')")
	p.eventually(client, "select sensor, total from Sums", "cellar 4")
	for _, policy := range []string{"Counts", "Flows"} {
		if _, err := client.Exec(p.ctx, "drop table "+policy+"_shed"); err == nil || !strings.Contains(err.Error(), "overload policy of "+policy) {
			p.t.Errorf("dropping the report of %s gave %v", policy, err)
		}
	}
	for i, table := range keyTables {
		if deleted := p.exec(client, "delete from "+table).Changed; deleted != int64(len(edgeValues[i])) {
			p.t.Errorf("%s had %d rows", table, deleted)
		}
	}
	p.terminate()

	p = startServe(p.t, nil, "--data", p.printed["data"])
	p.answers("select total, (select count(*) from Past), (select count(*) from Doubled) from Totals where name = 'readings'", "50,11,3")
	p.answers("select i, r, b, t, s from `Größe mit Raum` where t = '2001-02-03T04:05:06Z' and `the key` = 'new'", "-7,0.5,true,T,it's")
	p.answers("select count(*) from (select 1 from "+strings.Join(keyTables, " union all select 1 from ")+")", "0")
}
