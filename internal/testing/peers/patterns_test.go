package peers

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// BenchmarkOneLiners runs each of Cayuga's three queries in CQL, beside the GAPL that gives the same output.
func BenchmarkOneLiners(b *testing.B) {
	quotes := randomQuotes(500_000)
	for _, name := range []string{"pass-through", "double-top", "rising-runs"} {
		b.Run(name, func(b *testing.B) {
			read := func(file string) string {
				text, err := os.ReadFile(filepath.Join(testenv.Checkout(b), "examples", name, file))
				must(b, err)
				return string(text)
			}
			var sent, emitted textDigest
			automaton := newAutomatonRig(b, read("setup.cql"), read(name+".gapl"), func(send cache.Send) { sent.add(send.Values) })
			query := newRig(b, cache.Options{})
			must(b, query.ExecScript(b.Context(), cache.ScriptSpec{File: "setup", Source: read("setup.cql")}))
			query.start(read(name+".cql"), emitted.add)

			table, _ := query.Table("Stocks")
			batches := inBatches(b, table.Schema, quotes, stockQuote.values)
			playQuery, playAutomaton := func() { query.play("Stocks", batches) }, func() { automaton.play("Stocks", batches) }
			playQuery()
			playAutomaton()
			if name == "pass-through" {
				automaton.eachRow("select symbol, price, volume from Copies [rows 100000]", sent.add)
				query.eachRow("select symbol, price, volume from Copied [rows 100000]", emitted.add)
			}
			if sent.sum != emitted.sum || sent.sum == 0 {
				b.Fatalf("the automaton's output has the checksum %x, and the query's %x", sent.sum, emitted.sum)
			}
			sent.off, emitted.off = true, true // Making text would take much of the time.
			alternate(b, len(quotes), "event", "gapl", playQuery, playAutomaton)
		})
	}
}

// A textDigest is a checksum of rows as the examples print them, with two spaces after each value.
type textDigest struct {
	sum  uint32
	line []byte
	off  bool
}

func (d *textDigest) add(row []tuple.Value) {
	if d.off {
		return
	}
	d.line = d.line[:0]
	for _, v := range row {
		d.line = append(append(d.line, v.String()...), "  "...)
	}
	d.sum = crc32.Update(d.sum, crc32.IEEETable, d.line)
}

func visitRows(rows *tuple.Batch, visit func([]tuple.Value)) {
	var values []tuple.Value
	for row := range rows.Len() {
		values = rows.Values(row, values[:0])
		visit(values)
	}
}

func (r rig) eachRow(query string, visit func([]tuple.Value)) {
	result, err := r.Exec(r.Context(), query)
	must(r, err)
	visitRows(result.Rows, visit)
}

// start runs a statement. If that is a continuous select, visit gets its rows.
func (r rig) start(text string, visit func([]tuple.Value)) {
	statement, err := r.Prepare(text)
	must(r, err)
	if !statement.Continuous() {
		_, err = statement.Exec(r.Context())
	} else {
		_, err = statement.Start(r.Context(), nil, func(rows *tuple.Batch) error {
			visitRows(rows, visit)
			return nil
		})
	}
	must(r, err)
}
