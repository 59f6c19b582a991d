package wire

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// buildAndDecode passes rows through a builder that may pack them. It returns what they decode to, and the typed batch.
func buildAndDecode(t interface{ Fatal(...any) }, builder *Builder, rows *tuple.Batch) (*tuple.Batch, []byte) {
	for row := range rows.Len() {
		if err := builder.Add(rows.Values(row, nil)); err != nil {
			t.Fatal(err)
		}
	}
	encoded := builder.Take(nil, true)
	d := NewDecoder(encoded)
	decoded := d.Batch(nil, nil)
	if d.Err() != nil {
		t.Fatal(d.Err())
	}
	return decoded, NewDecoder(encoded).Bytes()
}

func TestPackedColumnsKeepTheirRows(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		columns := make([]tuple.Column, rapid.IntRange(0, 4).Draw(t, "columns"))
		for i := range columns {
			columns[i].Type = drawType(t)
			columns[i].Nullable = columns[i].Type == tuple.Null || rapid.Bool().Draw(t, "nullable")
		}
		schema := tuple.NewSchema(columns...)
		builder := NewBuilder(schema)
		for range 3 {
			rows, choices := tuple.NewBatch(schema), make([][]tuple.Value, len(columns))
			for i, column := range columns {
				for range rapid.IntRange(1, 3).Draw(t, "choices") {
					choices[i] = append(choices[i], drawValue(t, column.Type))
				}
				if column.Nullable {
					choices[i] = append(choices[i], tuple.Value{})
				}
			}
			for range rapid.IntRange(0, 20).Draw(t, "rows") {
				row := rows.Extend(1)
				for i := range columns {
					rows.Set(row, i, rapid.SampledFrom(choices[i]).Draw(t, "value"))
				}
			}
			if got, _ := buildAndDecode(t, builder, rows); !sameRows(got, rows) {
				t.Fatal("the rows changed")
			}
			if got := NewDecoder(AppendBatchFor(nil, rows, true)).Batch(nil, nil); got == nil || !sameRows(got, rows) {
				t.Fatal("the rows of a batch changed")
			}
		}
	})
}

// packedExample is the one in the manual.
const packedExample = "00 04 02 45 41" + "02 01 61 02 62 63 00 00 00 00 00 00 00 00 01 00 01 00 00" + "e8 03 00 00 00 00 00 00 01 00 05 02 00"

func fromHex(spaced string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(spaced, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

func TestPackedExample(t *testing.T) {
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.Int}))
	for i, text := range []string{"a", "bc", "a", "a"} {
		rows.SetText(rows.Extend(1), 0, text)
		rows.SetInt(i, 1, []int64{1000, 1005, 1002, 1000}[i])
	}
	if got, encoded := buildAndDecode(t, NewBuilder(rows.Schema()), rows); !sameRows(got, rows) || string(encoded) != string(fromHex(packedExample)) {
		t.Errorf("got % x", encoded)
	}
}

func TestMalformedPackedColumns(t *testing.T) {
	const zero = "00 00 00 00 00 00 00 00"
	whole := fromHex(packedExample)
	for size := range whole {
		if d := NewDecoder(Append(nil, whole[:size])); d.Batch(nil, nil) != nil {
			t.Errorf("%d bytes of %d were taken for a batch", size, len(whole))
		}
	}
	for data, want := range map[string]string{
		"00 01 01 43" + zero + "00":                "column 1 of a typed batch has the unknown type 67",
		"00 01 01 41" + zero + "09" + zero + "00":  "the numbers of column 1 have 9 bytes each, and may have at most 8",
		"00 01 01 45 02 00 00" + zero + "00":       "the dictionary of column 1 has 2 strings, which is more than the 1 rows",
		"00 02 01 45 01 01 61" + zero + "01 00 01": "row 2 refers to string 1 of the dictionary of column 1, which has 1, counting from 0",
		"00 01 01 45 00" + zero + "00":             "row 1 refers to string 0 of the dictionary of column 1, which has 0, counting from 0",
		"00 81 80 80 01 01 41" + zero + "00":       "too many cells in the rows of a frame: at least 4194306, and the limit is 4194304",
	} {
		d := NewDecoder(Append(nil, fromHex(data)))
		if d.Batch(nil, nil); fmt.Sprint(d.Err()) != want {
			t.Errorf("%s: got %v, want %s", data, d.Err(), want)
		}
	}
}

func TestDictionariesStandForBoundedText(t *testing.T) {
	builder := NewBuilder(tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.String}))
	const rows = 16
	long := strings.Repeat("x", MaxDictionaryBytes/rows-1)
	for other, want := range map[string]string{
		"y":  "<nil>",
		"yy": "too many bytes of text in the rows of a frame: at least 16777232, and the limit is 16777216",
	} {
		for range rows {
			if err := builder.Add([]tuple.Value{tuple.StringValue(long), tuple.StringValue(other)}); err != nil {
				t.Fatal(err)
			}
		}
		d := NewDecoder(builder.Take(nil, true))
		if d.Batch(nil, nil); fmt.Sprint(d.Err()) != want {
			t.Errorf("got %v, want %s", d.Err(), want)
		}
	}
}

func TestOnlyStringsThatRecurGetADictionary(t *testing.T) {
	schema := tuple.NewSchema(tuple.Column{Type: tuple.String})
	builder, next := NewBuilder(schema), 0
	isPacked := func(repeats int) bool {
		rows := tuple.NewBatch(schema)
		for range 100 {
			rows.SetText(rows.Extend(1), 0, fmt.Sprint(next/repeats))
			next++
		}
		got, encoded := buildAndDecode(t, builder, rows)
		if !sameRows(got, rows) {
			t.Fatal("the rows changed")
		}
		return encoded[3]&typePacked != 0
	}
	if isPacked(1) {
		t.Error("distinct strings got a dictionary")
	}
	for range plainBatches {
		isPacked(2)
	}
	for range 2 * maxKnownWords / 50 {
		if !isPacked(2) || builder.texts[0].known.Len() > maxKnownWords {
			t.Fatalf("strings that recur got no dictionary, or too many are kept: %d", builder.texts[0].known.Len())
		}
	}
}

// FuzzPackedBatch checks that whatever decodes keeps its rows when it is packed again.
func FuzzPackedBatch(f *testing.F) {
	f.Add(fromHex(packedExample))
	_, encoded := buildAndDecode(f, NewBuilder(sampleRows(f).Schema()), sampleRows(f))
	f.Add(encoded)
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, err := decodeBatch(data, nil, nil)
		if err != nil || rows.Len() > 1000 || len(data) > MaxDictionaryBytes/1000 {
			return
		}
		builder := NewBuilder(rows.Schema())
		for row := range rows.Len() {
			rows.SetTime(row, 0)
			if rows.Schema().Check(rows.Values(row, nil)) != nil {
				return
			}
		}
		if again, _ := buildAndDecode(t, builder, rows); !sameRows(again, rows) {
			t.Fatal("the rows changed on their way round")
		}
	})
}
