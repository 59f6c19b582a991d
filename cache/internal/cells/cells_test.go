package cells

import (
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

var (
	sample = []tuple.Value{{}, tuple.IntValue(-65), tuple.RealValue(1), tuple.BoolValue(true), tuple.TstampValue(258), tuple.StringValue("a\xff")}
	edges  = []tuple.Value{
		tuple.IntValue(math.MinInt64), tuple.IntValue(math.MaxInt64), tuple.BoolValue(false), tuple.TstampValue(math.MaxUint64),
		tuple.RealValue(math.NaN()), tuple.RealValue(math.Copysign(0, -1)), tuple.StringValue(""), tuple.StringValue(strings.Repeat("\x00", 128)),
	}
)

func TestTheEncodingIsFixed(t *testing.T) {
	const want = "00" + "018101" + "02000000000000f03f" + "0301" + "040201000000000000" + "050261ff"
	encoded := Append(nil, sample...)
	if got := hex.EncodeToString(encoded); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if back, err := Decode(nil, string(encoded)); !slices.Equal(back, sample) {
		t.Errorf("read back %v, %v", back, err)
	}

	run := NewRun(tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int}))
	run.Add(3, []tuple.Value{tuple.IntValue(1)})
	run.Add(2, []tuple.Value{{}})
	if got, want := hex.EncodeToString(run.Bytes()), "0305016e"+"06020102"+"010100"; got != want {
		t.Errorf("got the run %s, want %s", got, want)
	}
}

func TestARunIsReadByItsColumnsNames(t *testing.T) {
	run := NewRun(tuple.NewSchema(tuple.Column{Name: "gone"}, tuple.Column{Name: "N"}, tuple.Column{Name: "retyped"}))
	for n := range int64(4) {
		run.Add(tuple.Time(10+n), []tuple.Value{{}, tuple.IntValue(n), tuple.IntValue(9)})
	}
	rows, err := ReadRun(run.Bytes(), tuple.NewSchema(
		tuple.Column{Name: "n", Type: tuple.Int},
		tuple.Column{Name: "retyped", Type: tuple.Real},
		tuple.Column{Name: "nullable", Type: tuple.Int, Nullable: true},
		tuple.Column{Name: "optional", Type: tuple.String, Default: tuple.StringValue("x")},
	), 3, 12, 99)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(rows.Len(), uint64(rows.Time(0)), rows.Values(0, nil)); got != "1 12 [2 0.0 NULL x]" {
		t.Errorf("got %s", got)
	}
}

// FuzzDecode reads its input as a list of values, and as a run.
func FuzzDecode(f *testing.F) {
	schema := tuple.NewSchema(
		tuple.Column{Name: "a", Type: tuple.Int, Nullable: true}, tuple.Column{Name: "b", Type: tuple.Int}, tuple.Column{Name: "c", Type: tuple.Real},
		tuple.Column{Name: "d", Type: tuple.Bool}, tuple.Column{Name: "e", Type: tuple.Tstamp}, tuple.Column{Name: "f", Alias: "g", Type: tuple.String})
	run := NewRun(schema)
	run.Add(math.MaxUint64, sample)
	run.Add(1, edges[:len(sample)])
	f.Add(run.Bytes(), uint8(2))
	f.Add(Append(nil, sample...), uint8(0))
	f.Add(Append(nil, edges...), uint8(0))
	f.Add([]byte("\x05\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), uint8(1)) // a length that overflows an int
	f.Add([]byte("\x03\x02"), uint8(0))                                     // neither true nor false

	f.Fuzz(func(t *testing.T, data []byte, count uint8) {
		if values, err := Decode(nil, string(data)); err == nil {
			encoded := Append(nil, values...)
			if again, err := Decode(nil, string(encoded)); !slices.Equal(again, values) || len(encoded) > len(data) {
				t.Errorf("%v came back as %v, %v", values, again, err)
			}
		}
		rows, err := ReadRun(data, schema, int64(count), 0, math.MaxUint64)
		if err != nil {
			return
		}
		run := NewRun(schema)
		for row := range rows.Len() {
			run.Add(rows.Time(row), rows.Values(row, nil))
		}
		again, err := ReadRun(run.Bytes(), schema, int64(count), 0, math.MaxUint64)
		if err != nil {
			t.Fatalf("%d rows of %d were read, and then: %v", rows.Len(), count, err)
		}
		for row := range rows.Len() {
			if again.Time(row) != rows.Time(row) || !slices.Equal(again.Values(row, nil), rows.Values(row, nil)) {
				t.Errorf("%v came back as %v", rows.Values(row, nil), again.Values(row, nil))
			}
		}
	})
}
