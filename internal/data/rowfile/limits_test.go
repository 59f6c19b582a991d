package rowfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

// linesOf returns size bytes in 64 padded lines.
func linesOf(size int, before, after string) string {
	line := func(size int) string { return before + strings.Repeat("x", size-len(before+after)-1) + after + "\n" }
	return strings.Repeat(line(size/64), 63) + line(size/64+size%64)
}

// TestLimits checks each limit against its documented value, so that the code and the manual must change together.
func TestLimits(t *testing.T) {
	padded := func(before, after string, size int) string {
		return before + strings.Repeat("x", size-len(before+after)) + after
	}
	const row = `{"item":"a","count":1,"unit_price":2`
	for name, c := range map[string]struct {
		limit int
		file  func(n int) string
		past  string
	}{
		"bytes of a CSV row":   {8 << 20, func(n int) string { return "a,1,2\r\n" + padded(`"`, `",1,2`, n) + "\r\na,1,2" }, "at least 8388609 bytes, and the limit is 8388608"},
		"bytes of a JSON row":  {8 << 20, func(n int) string { return padded(`["`, `",1,2]`, n) + "\n" }, "at least 8388609 bytes, and the limit is 8388608"},
		"cells of a CSV row":   {4096, func(n int) string { return "item,count,unit_price\na,1,2" + strings.Repeat(",", n-3) }, "over 4096 cells"},
		"values of a JSON row": {4096, func(n int) string { return row + strings.Repeat(`,"x":0`, n-3) + "}" }, "over 4096 values"},
		"bytes of a key":       {1024, func(n int) string { return row + `,"` + padded("", "", n) + `":0}` }, "1025 bytes, and the limit is 1024"},
		"depth of a value":     {10_000, func(n int) string { return row + `,"x":` + strings.Repeat("[", n) + strings.Repeat("]", n) + "}" }, "nested over 10000 deep"},
		"distinct keys": {4096, func(n int) string {
			var file []byte
			for key := range n - 3 {
				file = fmt.Appendf(file, row+`,"%d":0}`, key)
			}
			return string(file)
		}, "over 4096 distinct keys"},
		"the line of the header":       {100, func(n int) string { return strings.Repeat("title\n\n", n-1) + "item,count,unit_price\na,1,2" }, "no line names the columns"},
		"the first byte of the header": {4 << 20, func(n int) string { return linesOf(n-1, `"`, `"`) + "item,count,unit_price\na,1,2" }, "no line names the columns"},
		"the row that shows the decimal mark": {2000, func(n int) string {
			return "item;count;unit_price\na;1;1,234\n" + strings.Repeat("a;1;1\n", n-2) + "a;1;0,5"
		}, "is ambiguous"},
	} {
		t.Run(name, func(t *testing.T) {
			read := func(n int) error {
				_, _, err := ReadWhole("f", []byte(c.file(n)), salesTable, Options{}, 16<<20)
				return err
			}
			if err := read(c.limit); err != nil {
				t.Errorf("at the limit: %.300v", err)
			}
			if err := read(c.limit + 1); !strings.Contains(fmt.Sprint(err), c.past) {
				t.Errorf("past the limit: %.300v, want %q", err, c.past)
			}
		})
	}
}

func TestAPipeIsJudgedByItsFirst4MiB(t *testing.T) {
	for start, want := range map[int]tuple.Type{4<<20 - 1: tuple.Real, 4 << 20: tuple.Int} {
		integers := strings.TrimSuffix(linesOf(start+1, `{"n":1,"pad":"`, `"}`), "\n")
		r, err := NewReader("f", io.MultiReader(strings.NewReader(integers+`{"n":1.5}`)), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if schema, err := r.Infer(); err != nil || schema.Columns()[0].Type != want {
			t.Errorf("a real after %d bytes gave %v, %v; want %v", start, schema, err, want)
		}
	}
}

func TestTheYearsOfARowsTime(t *testing.T) {
	const row, impossible = "[a 1 2.0 true]", "f:2:1: the row's time, tstamp: the time is outside the years"
	for text, want := range map[string]string{
		"1969-12-31T23:59:59.999999999Z": impossible,
		"1970-01-01T00:00:00Z":           "1970-01-01T00:00:00.000000001Z " + row,
		"2554-07-21T23:34:33.709551615Z": "2554-07-21T23:34:33.709551615Z " + row,
		"2554-07-21T23:34:33.709551616Z": impossible,
		"2554-07-21T23:34:34Z":           impossible,
	} {
		expect(t, "tstamp,item,count,unit_price\n"+text+",a,1,2", sales, want)
	}
	for extra, want := range map[string]string{
		"999999999":  "f:1:",
		"1000000000": "2001-09-09T01:46:40Z " + row,
		"3999999999": "2096-10-02T07:06:39Z " + row,
		"4000000000": "f:1:",
	} {
		expect(t, extra+",a,1,2,true", sales, want)
		expect(t, "["+extra+`,"a",1,2,true]`, sales, want)
	}
}

func TestInsertNamesTheLineOfTheRowThatIsRefused(t *testing.T) {
	const rows = batchRows + 9
	taken := errors.New("taken")
	for _, culprit := range []int{0, 1, 1000, batchRows - 1, batchRows, rows - 1} {
		file := []byte("Title\nitem,count,unit_price\r\n")
		for n := range rows {
			file = fmt.Appendf(file, "\"two\nlines\",%d,0\r\n\r", n)
		}
		r := bound(t, io.MultiReader(strings.NewReader(string(file))), Options{})
		r.CountLines()
		var kept, calls int
		insert := func(batch *tuple.Batch) error {
			calls++
			if batch.Int(0, 1) != int64(kept) {
				t.Fatalf("after %d rows came row %d", kept, batch.Int(0, 1))
			} else if kept+batch.Len() > culprit {
				return taken
			}
			kept += batch.Len()
			return nil
		}
		var counts []int
		var err error
		for err == nil {
			var batch Rows
			if batch, err = r.Next(); err == nil {
				counts = append(counts, 0)
				counts[len(counts)-1], err = batch.Insert(insert, taken, nil)
			}
		}
		want := fmt.Sprintf("f:%d:1: taken", 3+3*culprit)
		if err.Error() != want || kept != culprit || slices.Max(counts) != min(culprit, batchRows) || calls > 26 {
			t.Errorf("got %v after %d rows, counted as %v, in %d calls; want %s after %d", err, kept, counts, calls, want, culprit)
		}
	}
}
