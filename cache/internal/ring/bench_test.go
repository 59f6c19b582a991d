package ring

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

// BenchmarkIngest measures copying and packing, for text that repeats often, seldom or never.
func BenchmarkIngest(b *testing.B) {
	const batches, batchRows = 100, 1000
	random := rand.New(rand.NewPCG(1, 2))
	among := func(format string, n int) func() string {
		return func() string { return fmt.Sprintf(format, random.IntN(n)) }
	}
	schema := tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.Int})
	for _, c := range []struct {
		name          string
		first, second func() string
	}{
		{"addresses", among("203.0.113.%d", 200), among("192.168.1.%d", 256)},
		{"ipv6", among("2001:db8:85a3::8a2e:%x", 200), among("2001:db8:77::1:370:%x", 256)},
		{"5000-hosts", among("host%d.example", 5000), among("192.168.1.%d", 20)},
		{"ids", among("%x", 1<<30), among("%x", 1<<30)},
		{"urls", among("https://www.example.com/catalog/items/%d/details?from=search", 1<<30), among("192.168.1.%d", 256)},
	} {
		var input []*tuple.Batch
		for range batches {
			rows := tuple.NewBatch(schema)
			for range batchRows {
				if err := rows.Append(1, tuple.StringValue(c.first()), tuple.StringValue(c.second()), tuple.IntValue(6), tuple.IntValue(random.Int64N(1500))); err != nil {
					b.Fatal(err)
				}
			}
			input = append(input, rows)
		}
		b.Run(c.name, func(b *testing.B) {
			r := New(schema, 48<<20)
			for b.Loop() {
				for _, rows := range input {
					add(r, rows)
					packAll(r)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batches*batchRows), "ns/row")
		})
	}
}
