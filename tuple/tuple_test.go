package tuple_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testrows"
	"github.com/hwcache/hwcache/tuple"
)

func ExampleBatch() {
	rows := tuple.NewBatch(tuple.NewSchema(
		tuple.Column{Name: "host", Type: tuple.String},
		tuple.Column{Name: "bytes", Type: tuple.Int, Default: tuple.IntValue(0)},
	))
	fmt.Println(rows.Append(0, tuple.StringValue("laptop"), tuple.IntValue(1500)))
	fmt.Println(rows.Append(0, tuple.StringValue("phone")))
	fmt.Println(rows.Append(0, tuple.StringValue("tv"), tuple.RealValue(0.5)))
	for row := range rows.Len() {
		fmt.Println(rows.Text(row, 0), rows.Int(row, 1))
	}
	// Output:
	// <nil>
	// <nil>
	// column bytes has the type integer, but got the real "0.5"
	// laptop 1500
	// phone 0
}

func TestConvert(t *testing.T) {
	text, integer, number := tuple.StringValue, tuple.IntValue, tuple.RealValue
	var refused tuple.Value
	for _, c := range []struct {
		from tuple.Value
		to   tuple.Type
		want tuple.Value
	}{
		{text("007"), tuple.Int, integer(7)},
		{text("9223372036854775808"), tuple.Int, refused},
		{text("1.5"), tuple.Int, refused},
		{text(""), tuple.Int, refused},
		{text("2"), tuple.Real, number(2)},
		{text("1_0"), tuple.Real, refused},
		{text("1e999"), tuple.Real, refused},
		{text("TRUE"), tuple.Bool, tuple.BoolValue(true)},
		{text("yes"), tuple.Bool, refused},
		{text("@00000000000000FF@"), tuple.Tstamp, tuple.TstampValue(255)},
		{text("1970-01-01T01:00:01+01:00"), tuple.Tstamp, tuple.TstampValue(1e9)},
		{text("1969-12-31T23:59:59Z"), tuple.Tstamp, refused},
		{integer(1 << 53), tuple.Real, number(1 << 53)},
		{integer(1<<53 + 1), tuple.Real, refused},
		{integer(math.MaxInt64), tuple.Real, refused},
		{integer(2), tuple.Bool, refused},
		{integer(-1), tuple.Tstamp, refused},
		{number(3), tuple.Int, integer(3)},
		{number(1 << 63), tuple.Int, refused},
		{number(math.NaN()), tuple.Int, refused},
		{number(3), tuple.String, text("3.0")},
	} {
		if got, err := c.from.Convert(c.to); got != c.want || (err != nil) != c.want.IsNull() {
			t.Errorf("%s %q to %s: got %v, %v; want %v", c.from.Type(), c.from, c.to, got, err, c.want)
		}
	}
}

func TestTextIsReadBackExactly(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		for typ := tuple.Int; typ <= tuple.String; typ++ {
			v := testrows.Value(t, typ)
			if back, err := tuple.StringValue(v.String()).Convert(typ); back != v {
				t.Fatalf("%v came back as %v, %v", v, back, err)
			}
		}
	})
}

func TestTimeStopsAtItsEnds(t *testing.T) {
	const last = tuple.Time(math.MaxUint64)
	for i, pair := range [][2]tuple.Time{
		{tuple.TimeOf(time.Unix(-5, 0)), 0},
		{tuple.TimeOf(time.Date(3000, 1, 1, 0, 0, 0, 0, time.UTC)), last},
		{tuple.TimeOf((last - 1).UTC()), last - 1},
		{tuple.Time(5).Add(-time.Second), 0},
		{(last - 5).Add(time.Second), last},
	} {
		if pair[0] != pair[1] {
			t.Errorf("case %d: got %d, want %d", i, pair[0], pair[1])
		}
	}
}

// Copies, slices and the strings read from them must not change, whatever happens to their source.
func TestBatchesHoldTheirRows(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		schema := testrows.Schema(t)
		source, copies := tuple.NewBatch(schema), tuple.NewBatch(schema)
		var inSource, inCopies, read, wantRead [][]tuple.Value
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				inSource = append(inSource, testrows.Row(t, schema))
				if err := source.Append(1, inSource[len(inSource)-1]...); err != nil {
					t.Fatal(err)
				}
				read, wantRead = append(read, source.Values(source.Len()-1, nil)), append(wantRead, inSource[len(inSource)-1])
			},
			"copy": func(t *rapid.T) {
				to := rapid.IntRange(0, source.Len()).Draw(t, "to")
				from := rapid.IntRange(0, to).Draw(t, "from")
				if err := copies.AppendRows(source.Slice(from, source.Len()), 0, to-from); err != nil {
					t.Fatal(err)
				}
				inCopies = append(inCopies, inSource[from:to]...)
			},
			"scatter the text": func(t *rapid.T) {
				if row := rapid.IntRange(0, source.Len()).Draw(t, "row"); row < source.Len() {
					column := rapid.IntRange(0, schema.Len()-1).Draw(t, "column")
					source.Set(row, column, inSource[row][column])
				}
			},
			"reset": func(*rapid.T) { source.Reset(); inSource = nil },
			"write through a slice": func(t *rapid.T) {
				slice := copies.Slice(0, copies.Len()/2)
				if rapid.Bool().Draw(t, "reset") {
					slice.Reset()
				}
				if err := slice.Append(1, testrows.Row(t, schema)...); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) {
				var got [][]tuple.Value
				for row := range copies.Len() {
					got = append(got, copies.Values(row, nil))
				}
				if !slices.EqualFunc(got, inCopies, slices.Equal) || !slices.EqualFunc(read, wantRead, slices.Equal) {
					t.Fatalf("copied %v, want %v; read %v, want %v", got, inCopies, read, wantRead)
				}
			},
		})
	})
}

func TestAppendRowsConvertsAllOrNone(t *testing.T) {
	texts := tuple.NewBatch(tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.String}))
	for _, text := range []string{"1", "two"} {
		texts.SetText(texts.Extend(1), 0, text)
	}
	ints := tuple.NewBatch(tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int}))
	if err := ints.AppendRows(texts, 0, 2); err == nil || !strings.HasPrefix(err.Error(), "row 2: column n:") || ints.Len() != 0 {
		t.Errorf("got %v and %d rows, want an error about row 2 and none", err, ints.Len())
	}
	if err := ints.AppendRows(texts, 0, 1); err != nil || ints.Int(0, 0) != 1 {
		t.Errorf("the good row: %v", err)
	}
}
