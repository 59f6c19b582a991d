package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

const noon = tuple.Time(1767614400_500_000_000)

func sampleRows(tb testing.TB) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(
		tuple.Column{Name: "host", Type: tuple.String}, tuple.Column{Name: "bytes", Type: tuple.Int},
		tuple.Column{Name: "rssi", Type: tuple.Real, Nullable: true}, tuple.Column{Name: "up", Type: tuple.Bool},
		tuple.Column{Name: "seen", Type: tuple.Tstamp, Default: tuple.TstampValue(1)}))
	for i, values := range [][]tuple.Value{
		{tuple.StringValue("tv"), tuple.IntValue(300), tuple.RealValue(-61.5), tuple.BoolValue(true), tuple.TstampValue(noon)},
		{tuple.StringValue("\xff"), tuple.IntValue(-1), {}, tuple.BoolValue(false)},
	} {
		if err := rows.Append(noon+tuple.Time(i), values...); err != nil {
			tb.Fatal(err)
		}
	}
	return rows
}

func sameRows(a, b *tuple.Batch) bool {
	same := a.Len() == b.Len()
	for row := 0; same && row < a.Len(); row++ {
		same = a.Time(row) == b.Time(row) && slices.Equal(a.Values(row, nil), b.Values(row, nil))
	}
	return same
}

func drawValue(t *rapid.T, typ tuple.Type) tuple.Value {
	switch typ {
	case tuple.Null:
		return tuple.Value{}
	case tuple.Bool:
		return tuple.BoolValue(rapid.Bool().Draw(t, "bool"))
	case tuple.String:
		text := rapid.SampledFrom([]string{"a", "é", "\xff"}).Draw(t, "letter")
		return tuple.StringValue(strings.Repeat(text, rapid.SampledFrom([]int{0, 1, 31, 32, 127, 128, 255, 256, 65535, 65536}).Draw(t, "length")))
	case tuple.Tstamp:
		return tuple.TstampValue(tuple.Time(rapid.Uint64().Draw(t, "time")).Truncate(rapid.SampledFrom([]time.Duration{1, time.Second}).Draw(t, "unit")))
	default:
		return tuple.BitsValue(typ, uint64(rapid.Int64().Draw(t, "bits")))
	}
}

func drawType(t *rapid.T) tuple.Type {
	return tuple.Type(rapid.IntRange(0, int(tuple.String)).Draw(t, "type"))
}

// native returns the Go value that the msgpack library encodes to the same bytes as AppendValue(v).
func native(v tuple.Value) any {
	if v.Type() == tuple.String && !utf8.ValidString(v.Text()) {
		return []byte(v.Text())
	}
	return [...]any{nil, v.Int(), v.Real(), v.Bool(), v.Tstamp().UTC(), v.Text()}[v.Type()]
}

func TestValuesMatchTheLibrary(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		values, natives := []tuple.Value{}, []any{}
		for range rapid.IntRange(0, 20).Draw(t, "count") {
			values = append(values, drawValue(t, drawType(t)))
			natives = append(natives, native(values[len(values)-1]))
		}
		encoded := Append(nil, natives)
		if !bytes.Equal(AppendValues(nil, values), encoded) {
			t.Fatal("the encodings differ")
		}
		if d := NewDecoder(encoded); !slices.Equal(d.Values(), values) || d.Err() != nil || d.More() {
			t.Fatalf("decoded wrongly: %v", d.Err())
		}
	})
}

func TestHandWrittenMessagesMatchTheLibrary(t *testing.T) {
	type send struct {
		Automaton string    `json:"automaton"`
		Time      time.Time `json:"time"`
		Values    []any     `json:"values"`
	}
	type events struct {
		Seq   uint64 `json:"seq"`
		Lost  uint64 `json:"lost"`
		Sends []send `json:"sends"`
	}
	full := Result{[]string{"n", "\xff"}, []string{"integer"}, AppendRows(nil, sampleRows(t), false), 4, 1, noon.UTC(), []string{"w"}}
	for _, pair := range [][2][]byte{
		{AppendResult(nil, &Result{}), Append(nil, Result{})},
		{AppendResult(nil, &full), Append(nil, full)},
		{AppendChanged(nil, 0, 0), Append(nil, Result{})},
		{AppendChanged(nil, 70000, noon), Append(nil, Result{Changed: 70000, Time: noon.UTC()})},
		{AppendNil(AppendSuccess(nil, 300)), Append(nil, []any{1, 300, nil, nil})},
		{AppendRequest(nil, math.MaxUint32, "ping", 0), Append(nil, []any{0, uint32(math.MaxUint32), "ping", []any{}})},
		{AppendEvents(nil, 3, &Events{Seq: 9, Lost: 2, Sends: []Send{{Automaton: "a", Time: noon, Values: []tuple.Value{tuple.IntValue(5)}}}}, false),
			Append(nil, []any{2, "events", []any{3, events{9, 2, []send{{"a", noon.UTC(), []any{5}}}}}})},
	} {
		if !bytes.Equal(pair[0], pair[1]) {
			t.Errorf("by hand %x\nlibrary %x", pair[0], pair[1])
		}
	}
}

func TestTypedAndPlainRowsAgree(t *testing.T) {
	var reused *tuple.Batch
	testenv.Property(t, func(t *rapid.T) {
		columns := make([]tuple.Column, rapid.IntRange(0, 4).Draw(t, "columns"))
		for i := range columns {
			columns[i].Type = drawType(t)
			columns[i].Nullable = columns[i].Type == tuple.Null || rapid.Bool().Draw(t, "nullable")
		}
		schema := tuple.NewSchema(columns...)
		rows, plain, times := tuple.NewBatch(schema), tuple.NewBatch(schema), rapid.SampledFrom([]tuple.Type{tuple.Null, tuple.Tstamp}).Draw(t, "times")
		for range rapid.IntRange(0, 18).Draw(t, "rows") {
			values := make([]tuple.Value, len(columns))
			for i, column := range columns {
				if !column.Nullable || rapid.Bool().Draw(t, "present") {
					values[i] = drawValue(t, column.Type)
				}
			}
			if err := rows.Append(drawValue(t, times).Tstamp(), values...); err != nil {
				t.Fatal(err)
			}
		}
		d := NewDecoder(AppendRows(AppendRows(nil, rows, true), rows, false))
		reused = d.Batch(reused, nil)
		d.Rows(plain)
		if d.Err() != nil {
			t.Fatal(d.Err())
		}
		builder := NewBuilder(schema)
		for range 2 {
			for row := range rows.Len() {
				if err := builder.Add(rows.Values(row, nil)); err != nil {
					t.Fatal(err)
				}
			}
			if !bytes.Equal(builder.Take([]byte{1}, false), AppendBatch([]byte{1}, plain)) {
				t.Fatal("the builder differs from AppendBatch")
			}
		}
		for row := range plain.Len() {
			plain.SetTime(row, rows.Time(row))
		}
		if !sameRows(reused, rows) || !sameRows(plain, rows) {
			t.Fatal("the rows changed")
		}
	})
}

func TestTypedBatchCutShortOrPadded(t *testing.T) {
	whole := AppendBatch(nil, sampleRows(t))[5:]
	for size := range len(whole) + 2 {
		d := NewDecoder(Append(nil, append(bytes.Clone(whole), 0)[:size]))
		d.Batch(nil, nil)
		if (d.Err() == nil) != (size == len(whole)) {
			t.Errorf("%d bytes of %d: %v", size, len(whole), d.Err())
		}
	}
}

func TestCellsAreBounded(t *testing.T) {
	for rows, want := range map[string]string{
		"\x80\x80\x80\x02": "",
		"\x81\x80\x80\x02": "too many cells in the rows of a frame: at least 4194305, and the limit is 4194304",
	} {
		d := NewDecoder(Append(nil, []byte("\x00"+rows+"\x00")))
		d.Batch(nil, nil)
		if want != "" && fmt.Sprint(d.Err()) != want || want == "" && d.Err() != nil {
			t.Errorf("%x rows: %v", rows, d.Err())
		}
	}
}

func TestPlainRowsAreLenientOnlyWhereThatIsSafe(t *testing.T) {
	schema := sampleRows(t).Schema()
	for want, row := range map[string][]any{
		"[tv 3 4.0 true 1970-01-01T00:00:00.000000001Z]":             {[]byte("tv"), "3", 4, 1},
		"[7 3 NULL false 2026-01-05T12:00:00.5Z]":                    {7, 3.0, nil, "false", uint64(noon)},
		"[x 0 0.5 true 2026-01-05T12:00:00Z]":                        {"x", 0, float32(0.5), true, "2026-01-05T13:00:00+01:00"},
		"row 1: column bytes: the real 1.5 does not fit":             {"x", 1.5, 0, true},
		"row 1: column bytes: 9223372036854775808 does not fit":      {"x", uint64(1 << 63), 0, true},
		"row 1: column host cannot be NULL":                          {nil, 1, 0, true},
		"row 1: column host: expected a plain value, but got an arr": {[]any{}, 1, 0, true},
		"row 1: column seen: a timestamp must be a valid time":       {"x", 1, 0, true, time.Unix(-1, 0)},
		"row 1: 1 values do not fit":                                 {"x"},
		"row 1: 6 values do not fit":                                 {"x", 1, 0, true, 1, 1},
	} {
		rows, d := tuple.NewBatch(schema), NewDecoder(Append(nil, []any{row}))
		d.Rows(rows)
		got := fmt.Sprint(d.Err())
		if d.Err() == nil {
			got = fmt.Sprint(rows.Values(0, nil))
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%v gave %s, want %s", row, got, want)
		}
	}
}

func TestEventsAndTablesGoRound(t *testing.T) {
	rows := sampleRows(t)
	sends := []Send{{"a", noon, rows.Values(0, nil), false, false}, {"a", 1, rows.Values(1, nil), true, true}}
	for _, want := range []Events{{Seq: 4, Lost: 3, Sends: sends}, {Seq: 1, Snapshot: true, Rows: rows}} {
		frame, err := Parse(AppendEvents(nil, 7, &want, true))
		if err != nil || frame.Body.Array() != 2 || frame.Body.Uint() != 7 {
			t.Fatal(err)
		}
		got := frame.Body.Events(nil)
		if want.Rows != nil && sameRows(got.Rows, want.Rows) {
			got.Rows = want.Rows
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	want := tuple.Table{Name: "T", Schema: rows.Schema(), Persistent: true}
	if got := NewDecoder(AppendTable(nil, want)).Table(Strict); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyUTF8GoesAsStr(t *testing.T) {
	got := Append([]byte{1}, Registered{Name: "\xff", Subscription: 2})
	if want := "\x01\x82\xa4name\xc4\x01\xff\xacsubscription\x02"; string(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestMessagesHaveBoundedValues(t *testing.T) {
	for strictness, limit := range map[Strictness]int{Strict: maxOptionValues, Lenient: maxReplyValues} {
		for _, values := range []int{limit, limit + 1} {
			const around = 3 // This counts the map, its key and the array.
			d := NewDecoder(append(AppendArray([]byte("\x81\xa6params"), values-around), make([]byte, values-around)...))
			d.decode(new(SubscribeOptions), strictness)
			if errors.As(d.Err(), new(*LimitError)) != (values > limit) {
				t.Errorf("%d values: %v", values, d.Err())
			}
		}
	}
}

func TestDecodingABatchAllocatesOnlyItsText(t *testing.T) {
	rows := tuple.NewBatch(sampleRows(t).Schema())
	for range 500 {
		if err := rows.AppendRows(sampleRows(t), 0, 2); err != nil {
			t.Fatal(err)
		}
	}
	encoded := AppendBatch(nil, rows)
	if allocations := testing.AllocsPerRun(20, func() {
		d := Decoder{data: encoded}
		rows = d.Batch(rows, nil)
	}); allocations > 4 {
		t.Errorf("%v allocations for %d rows", allocations, rows.Len())
	}
}
