package wire

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// checkRowsAgainstTheirTwin requires Rows to give what Decoder.row gives for each row, or the same error.
func checkRowsAgainstTheirTwin(t interface{ Fatalf(string, ...any) }, schema *tuple.Schema, data []byte) {
	got, fast := tuple.NewBatch(schema), NewDecoder(data)
	fast.Rows(got)

	want, plain := tuple.NewBatch(schema), NewDecoder(data)
	count, values := plain.Array(), make([]tuple.Value, schema.Len())
	wantErr := plain.Err()
	for row := 0; row < count && wantErr == nil; row++ {
		if err := plain.row(want, want.Extend(1), values); err != nil {
			wantErr = fmt.Errorf("row %d: %w", row+1, err)
		}
	}
	if fmt.Sprint(fast.Err()) != fmt.Sprint(wantErr) || wantErr == nil && (!sameRows(got, want) || !bytes.Equal(fast.data, plain.data)) {
		t.Fatalf("%s % .200x: got %v, want %v, or else other rows", schema, data, fast.Err(), wantErr)
	}
}

func TestExactRowsAgreeWithRowsInAnyForm(t *testing.T) {
	odd := []string{"\xcc\x01", "\xcd\x00\x01", "\xce\x00\x00\x00\x01", "\xcf\x80\x00\x00\x00\x00\x00\x00\x00", "\xd0\x7f", "\xd1\x7f\xff", "\xd2\x7f\xff\xff\xff",
		"\xca\x3f\x80\x00\x00", "\xd7\xff\xff\xff\xff\xff\x00\x00\x00\x00", "\xd7\x01\x00\x00\x00\x00\x00\x00\x00\x00", "\xd9\x011", "\xc4\x011", "\xc0", "\xc1", "\x90"}
	testenv.Property(t, func(t *rapid.T) {
		columns := make([]tuple.Column, rapid.SampledFrom([]int{0, 1, 2, 3, 5, 15, 16}).Draw(t, "columns"))
		for i := range columns {
			columns[i] = tuple.Column{Type: max(drawType(t), tuple.Int), Nullable: rapid.Bool().Draw(t, "nullable")}
		}
		count := rapid.IntRange(0, 12).Draw(t, "rows")
		data, rare := AppendArray(nil, count), func(label string) bool { return rapid.Uint64().Draw(t, label)%61 == 7 }
		for range count {
			given := columns
			if rare("short") {
				given = columns[:len(columns)/2]
			}
			data = AppendArray(data, len(given))
			for _, column := range given {
				if rare("odd") {
					data = append(data, rapid.SampledFrom(odd).Draw(t, "form")...)
				} else {
					data = AppendValue(data, drawValue(t, column.Type))
				}
			}
		}
		schema := tuple.NewSchema(columns...)
		checkRowsAgainstTheirTwin(t, schema, data)
		checkRowsAgainstTheirTwin(t, schema, data[:rapid.IntRange(0, len(data)).Draw(t, "cut")])
	})
	for typ := tuple.Int; typ <= tuple.String; typ++ {
		for _, form := range odd {
			checkRowsAgainstTheirTwin(t, tuple.NewSchema(tuple.Column{Type: typ}), append([]byte("\x91\x91"+form), make([]byte, 16)...))
		}
	}
}

func FuzzRows(f *testing.F) {
	rows := sampleRows(f)
	f.Add(AppendInt(AppendRows(nil, rows, false), math.MinInt64))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < 1<<16 { // More could pass the limit on cells, which the twin does not have.
			checkRowsAgainstTheirTwin(t, rows.Schema(), data)
		}
	})
}

// BenchmarkFlows measures each step that a row takes on its way through a socket.
func BenchmarkFlows(b *testing.B) {
	_, batches := workload.Charges(128, 16*workload.BatchRows)
	schema := batches[0].Schema()
	builder, into := NewBuilder(schema), tuple.NewBatch(schema)
	var values [][]tuple.Value
	for _, rows := range batches {
		for row := range rows.Len() {
			values = append(values, rows.Values(row, nil))
		}
	}
	build := func(frame []byte, batch int, mayPack bool) []byte {
		for _, row := range values[batch*workload.BatchRows:][:workload.BatchRows] {
			_ = builder.Add(row)
		}
		return builder.Take(frame, mayPack)
	}
	var plain, typed, packed [][]byte
	for i, rows := range batches {
		plain, typed, packed = append(plain, AppendRows(nil, rows, false)), append(typed, AppendBatch(nil, rows)), append(packed, build(nil, i, true))
	}
	var frame []byte
	for _, step := range []struct {
		name string
		run  func(batch int)
	}{
		{"scan-plain", func(i int) { _, _ = new(scanner).scan(plain[i], MaxRequest) }},
		{"decode-plain", func(i int) { into.Reset(); NewDecoder(plain[i]).Rows(into) }},
		{"decode-typed", func(i int) { NewDecoder(typed[i]).Batch(into, nil) }},
		{"decode-packed", func(i int) { NewDecoder(packed[i]).Batch(into, nil) }},
		{"encode-and-decode-typed", func(i int) { frame = AppendBatch(frame[:0], batches[i]); NewDecoder(frame).Batch(into, nil) }},
		{"encode-and-decode-packed", func(i int) { frame = AppendBatchFor(frame[:0], batches[i], true); NewDecoder(frame).Batch(into, nil) }},
		{"build-packed", func(i int) { frame = build(frame[:0], i, true) }},
		{"build-typed", func(i int) { frame = build(frame[:0], i, false) }},
	} {
		b.Run(step.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				step.run(i % len(batches))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*workload.BatchRows), "ns/row")
		})
	}
}
