package cache_test

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/tuple"
)

// These tests open folders as an earlier or a later release would have left them.

func edit(t *testing.T, dir string, change func(*store.Store) error) {
	t.Helper()
	s, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if err := change(s); err != nil {
		t.Fatal(err)
	}
}

func defining(kind, name, body string) func(*store.Store) error {
	return func(s *store.Store) error {
		return s.Apply(store.Edit{Define: []store.Definition{{Kind: kind, Name: name, Body: body}}})
	}
}

func putting(table string, values ...tuple.Value) func(*store.Store) error {
	row := store.Row{Table: table, Key: cells.Append(nil, values[0]), Cells: cells.Append(nil, values[1:]...), Written: 1, Time: 1}
	return func(s *store.Store) error { return s.Apply(store.Edit{Rows: slices.Values([]store.Row{row})}) }
}

func TestWhatALaterReleaseStoredIsRefusedAndLeftAlone(t *testing.T) {
	text, one := tuple.StringValue("x"), tuple.IntValue(1)
	for want, change := range map[string]any{
		"hwcache.db: it has format 2": "hwcache.db",
		"archive.db: it has format 2": "archive.db",
		"the trigger v":               defining("trigger", "v", "{}"),
		`unknown field "ttl"`:         defining("table", "flows", `{"name":"Flows","standard":true,"ttl":1}`),
		`the word "spill"`:            defining("table", "flows", `{"name":"Flows","standard":true,"overload":"spill"}`),
		`the word "blob"`:             defining("table", "b", `{"name":"B","columns":[{"name":"b","type":"blob"}]}`),
		"no standard table":           defining("table", "future", `{"name":"Future","standard":true}`),
		"no such persistent table":    putting("future", text),
		"it has 9 columns":            putting("bwusage", text, one, one, one, one, one, one, one, one),
	} {
		dir := t.TempDir()
		b := open(t, cache.Options{Dir: dir}, counting+"; alter table S archived")
		b.must(b.Close())
		if file, ok := change.(string); ok {
			tamper(t, dir, file, "PRAGMA user_version = 2")
		} else {
			edit(t, dir, change.(func(*store.Store) error))
		}
		before := contents(t, dir)
		_, err := cache.Open(cache.Options{Dir: dir})
		wantError(t, err, want, "later release")
		if !maps.Equal(contents(t, dir), before) {
			t.Errorf("%s: the folder has changed", want)
		}
	}
}

func TestAStandardTableGainsColumns(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	edit(t, options.Dir, putting("allowances", tuple.StringValue("10.0.0.2"), tuple.IntValue(5)))
	// The sample of Dns was stored when that had one column.
	edit(t, options.Dir, defining("table", "dns_shed",
		`{"name":"Dns_shed","columns":[{"name":"client","type":"varchar"},{"name":"weight","type":"real"}],"capacity_bytes":8192,"archive":"on"}`))
	edit(t, options.Dir, defining("table", "dns", `{"name":"Dns","standard":true,"overload":"keep sample"}`))

	b := open(t, options, "")
	for range 2 {
		b.expect("select ipaddr, bytes, period from Allowances", "10.0.0.2 5 month")
		b.expect("select count(ttl), count(weight) from Dns_shed", "0 0")
		if got := b.table("Dns_shed").Capacity; got != 8192 {
			t.Errorf("the sample's capacity is %d", got)
		}
		b = b.restart(options)
	}
}

func TestATableThatBecomesStandardKeepsItsRows(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	text := tuple.StringValue("x")
	body := `{"name":"LEASES","persistent":true,"columns":[` +
		`{"name":"macaddr","type":"T"},{"name":"ipaddr","type":"T"},{"name":"hostname","type":"T"},{"name":"action","type":"T"}]}`
	edit(t, options.Dir, defining("table", "leases", strings.ReplaceAll(body, `"T"`, `"varchar"`)))
	edit(t, options.Dir, putting("leases", text, text, text, text))
	b := open(t, options, "")
	b.expect("select hostname from Leases", "x")
	b.run("delete from Leases")
	b.restart(options).expect("select count(*) from Leases", "0")
}

func TestAProvidedStreamChangesItsColumns(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, streamS)
	for _, columns := range []string{"n", "n * 2 as twice, n"} {
		b = b.restart(options)
		b.must(b.ExecScript(b.ctx, cache.ScriptSpec{
			Provided: true, Source: "create stream D archived on overload keep sample as select istream(" + columns + ") from S",
		}))
		b.insert("S", numbers(len(columns), 1))
		b.drain()
	}
	b.expect("select n, coalesce(twice, 0) from D", "1 0; 17 34")
	b.expect("select count(twice) from D_shed", "0")
}

func TestAStoredStreamMayUseTheTimeOfDistinctRows(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	const query = `select "n" as word, n, timestamp as at from (select distinct * from S [range 1 minute])`
	b := open(t, options, streamS)
	b.must(b.Close())
	statement := base64.StdEncoding.EncodeToString([]byte("create stream Old as " + query))
	edit(t, options.Dir, defining("table", "old", `{"name":"Old","statement":"`+statement+`"}`))

	b = open(t, options, "insert into S values (7)")
	b.drain()
	b.expect("select word, n, at = tstamp from Old", "n 7 true")
	wantError(t, second(b.execIn(cache.DialectOriginal, "create stream New as "+query)), "no column named timestamp")
}
