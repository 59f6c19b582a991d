package cache_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
)

// tableWork is a grammar of programs that read and write rows. Only in a cache does machine code do that in place.
var tableWork = map[string][]string{
	"key":   {"e.k", "e.k", "e.other", "Identifier(e.k)", "String(e.n)"},
	"table": {"counts", "counts", "names", "sparse", "numbered"},
	"int":   {"e.n", "n", "(n + <int>)", "lookup(counts, <key>, row<Counts>{k: 'none'}).n", "mapSize(<table>)"},
	"stmt": {"n += 1;",
		"if (hasEntry(<table>, <key>)) <block>", "if (!hasEntry(<table>, <key>)) <block> else <block>",
		"if (hasEntry(counts, e.k)) n = lookup(counts, e.k).n + e.n; insert(counts, e.k, Sequence(e.k, n % 1000, 0.5));",
		"insert(counts, <key>, Sequence(String(<key>), <int>, float(n)));", "insert(counts, e.k, Sequence(e.k, <int>));",
		"if (hasEntry(counts, e.k)) { row<Counts> r = lookup(counts, e.k); r.n += 1; <stmt> insert(counts, e.k, r); }",
		"if (hasEntry(names, e.k)) send(lookup(names, e.k).name, lookup(names, e.k)); insert(names, e.k, Sequence(e.k, e.other));",
		"if (hasEntry(sparse, e.k)) { row<Sparse> r = lookup(sparse, e.k); if (e.n > 5) r.n = NULL; else r.n += 1; insert(sparse, e.k, r); }" +
			" else insert(sparse, e.k, Sequence(e.k, 1));",
		"if (hasEntry(numbered, e.other)) n += lookup(numbered, e.other).n; insert(numbered, e.other, Sequence(e.n, n % 1000));",
		"if (e.n == 0) remove(<table>, <key>);", "if (!hasEntry(counts, e.other)) publish('Counts', e.other, n, 1.5);", "send(n, hasEntry(<table>, <key>));",
		"if (hasEntry(counts, e.k)) insert(counts, e.k, Sequence(e.k, lookup(counts, e.k).n + 1));",
	},
	"block": {"{ <stmt> }", "{ <stmt> <stmt> }"},
	"program": {`subscribe e to Events;
		associate counts with Counts; associate names with Names; associate sparse with Sparse; associate numbered with Numbered;
		int n; behavior { <stmt> <stmt> <stmt> <stmt> send(n); }`},
}

func tryTableWork(t *testing.T, random *rand.Rand) {
	program := vmtest.Expand(tableWork, random, "program", 5)
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.Int}))
	for range 1000 {
		key, other := fmt.Sprint(random.IntN(70)), fmt.Sprint(random.IntN(10))
		if err := rows.Append(0, tuple.StringValue(key), tuple.StringValue(other), tuple.IntValue(random.Int64N(10))); err != nil {
			t.Fatal(err)
		}
	}
	vmtest.HoldEnginesEqual(t, program, func() (seen []string) {
		b := open(t, cache.Options{}, `create table Events (k varchar, other varchar, n integer);
			create table Counts (k varchar primary key, n integer, r real default 2.5);
			create table Names (k varchar primary key, name varchar);
			create table Sparse (k varchar primary key, n integer null);
			create table Numbered (k integer primary key, n integer)`)
		defer func() { b.must(b.Close()) }()
		var sends journal
		b.register(cache.AutomatonSpec{Source: program, OnSend: sends.onSend, OnFault: func(err error) { t.Error(program, err) }})
		for range 3 { // Each select shares the tables' pages, which the next write must then copy.
			b.insert("Events", rows)
			b.drain()
			for _, table := range []string{"Counts", "Names", "Sparse", "Numbered"} {
				result, err := b.Exec(b.ctx, "select * from "+table)
				b.must(err)
				for row := range result.Rows.Len() {
					seen = append(seen, line(result.Rows.Values(row, nil)[1:])) // Its time depends on where runs begin.
				}
			}
		}
		for _, table := range b.Status().Tables {
			seen = append(seen, fmt.Sprint(table.Name, table.Inserted))
		}
		return append(seen, sends.lines...)
	})
}

func TestMachineCodeEqualsTheInterpreterOnTables(t *testing.T) {
	for seed := range uint64(30) {
		tryTableWork(t, rand.New(rand.NewPCG(seed, 1)))
	}
}

func FuzzMachineCodeOnTables(f *testing.F) {
	f.Add(vmtest.Script(0, 50))
	f.Fuzz(func(t *testing.T, script []byte) { tryTableWork(t, vmtest.Choices(script)) })
}
