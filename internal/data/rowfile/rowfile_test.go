package rowfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
	"unicode/utf16"

	"github.com/hwcache/hwcache/tuple"
)

var sales = tuple.NewSchema(
	tuple.Column{Name: "item", Type: tuple.String},
	tuple.Column{Name: "count", Type: tuple.Int},
	tuple.Column{Name: "unit_price", Type: tuple.Real},
	tuple.Column{Name: "paid", Type: tuple.Bool, Default: tuple.BoolValue(true)})

var salesTable = tuple.Table{Schema: sales}

// load reads a file using the given columns, or inferred ones, and describes the result with one line per row.
func load(file io.Reader, schema *tuple.Schema) (string, []string) {
	return loadWith(file, schema, Options{})
}

func loadWith(file io.Reader, schema *tuple.Schema, options Options) (string, []string) {
	var lines []string
	options.KeepTimes = true
	r, err := NewReader("f", file, options)
	if err != nil {
		return firstLine(err), nil
	}
	if schema == nil {
		if schema, err = r.Infer(); err != nil {
			return firstLine(err), nil
		}
		lines = append(lines, schema.String())
	}
	for err = r.Bind(tuple.Table{Schema: schema}); err == nil; {
		var rows Rows
		if rows, err = r.Next(); err != nil {
			break
		}
		for row := range rows.Len() {
			line := fmt.Sprint(rows.Values(row, nil))
			if t := rows.Time(row); t != 0 {
				line = t.String() + " " + line
			}
			lines = append(lines, line)
		}
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, firstLine(err))
	}
	return strings.Join(lines, "\n"), r.Warnings()
}

// firstLine drops an error's excerpt, because that depends on how much of the line had been read.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// expect reads a file both at once and a byte at a time. The result must start
// with want, and have the same number of lines.
func expect(t *testing.T, file string, schema *tuple.Schema, want string) {
	t.Helper()
	for _, in := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
		if got, _ := load(in, schema); !strings.HasPrefix(got, want) || strings.Count(got, "\n") != strings.Count(want, "\n") {
			t.Errorf("%q gave\n%s\nwant\n%s", file, got, want)
			return
		}
	}
}

func utf16Of(text string, bigEndian bool) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func gzipOf(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestOneTableSavedManyWays(t *testing.T) {
	const (
		plain = "item,count,unit_price,paid\ncafé,1200,1234.5,true\ntea,-3,0.25,false\n"
		lines = `{"item":"café","count":1200,"unit_price":1234.5,"paid":true}` + "\n" + `{"item":"tea","count":-3,"unit_price":0.25,"paid":false}`
	)
	for name, file := range map[string]string{
		"plain":               plain,
		"CRLF":                strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(plain, "\n", "\r"),
		"no last line end":    strings.TrimSpace(plain),
		"semicolons":          strings.ReplaceAll(plain, ",", ";"),
		"tabs":                strings.ReplaceAll(plain, ",", "\t"),
		"bars":                strings.ReplaceAll(plain, ",", "|"),
		"spaces":              strings.ReplaceAll(plain, ",", " , "),
		"empty last column":   strings.ReplaceAll(plain, "\n", ",\n"),
		"blank rows":          "\n" + strings.ReplaceAll(plain, "\n", "\n  \n,,,\n"),
		"titles":              "Sales, by item\nExported:,today\n\n" + plain,
		"Excel's hint":        "sep=,\n" + plain,
		"BOM":                 "\ufeff" + plain,
		"UTF-16LE":            utf16Of("\ufeff"+plain, false),
		"UTF-16BE":            utf16Of("\ufeff"+plain, true),
		"gzip":                gzipOf("\ufeff" + plain),
		"joined files":        strings.Replace(plain, "tea", "item,count,unit_price,paid\ntea", 1),
		"header reordered":    "PAID,Unit Price,extra,Count,item\nTRUE,1234.5,x,1200,café\n0,.25,y,-3,tea",
		"quotes":              `"item","count","unit_price","paid"` + "\n" + `"café","1,200","1,234.5",""` + "\n" + `"tea","−3","2.5e-1","false"`,
		"decimal commas":      "item;count;unit_price;paid\ncafé;1.200;1.234,5\ntea;-3,0;0,25;false",
		"spaces in thousands": "item;count;unit_price;paid\ncafé;1\u00a0200;1 234,5\ntea;-3;0,25;false",
		"no header":           "café,1200,1234.5\ntea,-3,0.25,false",
		"no header, a title":  "Sales\ncafé;1200;1234,5\ntea;-3;0,25;false",
		"JSON Lines":          lines,
		"JSON in UTF-16":      utf16Of("\ufeff"+lines, false),
		"JSON array":          "[\n" + strings.Replace(lines, "\n", ",\n", 1) + "\n]\n",
		"JSON arrays":         `[["caf\u00e9", 1200, 1234.5], ["tea", -3, 0.25, false]]`,
		"JSON lines of array": `["café", 1200, 1234.5]` + "\n" + `["tea", -3, 0.25, false]`,
		"JSON, loosely":       `{ "Count" : 1.2e3, "x": {"a": ["}"]}, "unit_price": "1234.5", "item": "café", "paid": null } {"paid":false,"item":"tea","count":"-3","unit_price":25e-2}`,
	} {
		t.Run(name, func(t *testing.T) { expect(t, file, sales, "[café 1200 1234.5 true]\n[tea -3 0.25 false]") })
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	const header = "item,count,unit_price\n"
	for _, c := range [][2]string{
		{header + "a,1,2\r\né,x,2", "[a 1 2.0 true]\n" + `f:3:3: column count: "x" is not a valid integer`},
		{header + "\"a\nb\",1.5,2", `f:3:4: column count: 1.5 is not a whole number`},
		{header + "a,9223372036854775808,2", `f:2:3: column count: 9223372036854775808 does not fit`},
		{header + "a,1,1e999", `f:2:5: column unit_price: 1e999 is too large`},
		{header + "a,,2", `f:2:3: column count: the cell is empty`},
		{header + "a,1", `f:2:4: the row ends after 2 cells, with no value for column unit_price`},
		{header + "a,1,2,5", `f:2:7: cell 4 has no name in the header`},
		{header + `a,1,"1,234"`, `f:2:5: column unit_price: "1,234" is ambiguous: write 1234 or 1.2340`},
		{header + `1.5,"1,200",2`, `f:2:5: column count: "1,200" is ambiguous`},
		{header + "a,1.000,2", `f:2:3: column count: "1.000" is ambiguous`},
		{header + "a,1,2.5\nb,1,\"2,5\"", "[a 1 2.5 true]\n" + `f:3:5: column unit_price: "2,5" does not fit the decimal mark '.'`},
		{"item;count;unit_price\na;1;1.234", `f:2:5: column unit_price: "1.234" is ambiguous`},
		{header + "\"a,1,2\nb,1,2\n", `f:2:1: this quote is never closed`},
		{header + `"a"b,1,2`, `f:2:4: text follows the closing quote`},
		{header + "é,1,2\n\xe9,1,2", "[é 1 2.0 true]\nf:3:1: column item: this text is not UTF-8"},
		{"item,cuont,unit_price\n", `f:1:1: the header lacks the column count of (item varchar, count integer, unit_price real, paid boolean); is cuont meant to be it?`},
		{"item,count,unit_price,COUNT\n", `f:1:1: the header names one column twice`},
		{"what,many,cost\na,1,2", `f:1:6: column count: "many" is not a valid integer (no line names the columns`},
		{"a,1,2,true,5", `f:1:12: the row has 5 values, but the table has 4 columns`},
		{"tstamp," + header + "01/02/2026,a,1,2", `f:2:1: the row's time, tstamp: "01/02/2026" is ambiguous`},
		{"PK\x03\x04...", "f: this is a zip archive or a workbook"},
		{strings.TrimSuffix(gzipOf(header+"a,1,2\n"), "\x00"), "[a 1 2.0 true]\nf:3:1: cannot read further: unexpected EOF"},
		{`{"item":"a","count":1}`, `f:1:1: the row has no key "unit_price"`},
		{`{"item":"a","item":"b"}`, `f:1:20: column item is given twice`},
		{`{"item":null}`, `f:1:9: column item: null is not allowed`},
		{`{"item":a}`, `f:1:9: bad JSON: "a" is not a value`},
		{`{"item":"\q"}`, `f:1:9: column item: bad JSON: the string has an unknown escape`},
		{`{item:1}`, `f:1:2: bad JSON: expected a key in double quotes, but found 'i'`},
		{`{"item":"a`, `f:1:11: bad JSON: expected a closing quote, but the text ends`},
		{`{"x":[1,}}`, `f:1:6: bad JSON within this value`},
		{`[["a",1,2]`, "[a 1 2.0 true]\nf:1:11: bad JSON: expected ',' or ']', but the text ends"},
		{`[["a",1]]`, "f:1:2: the row has 2 values, and none for column unit_price"},
	} {
		expect(t, c[0], sales, c[1])
	}
}

func TestErrorFarIntoAFile(t *testing.T) {
	const rows = 100_000
	got, _ := load(strings.NewReader("item,count,unit_price\r\n"+strings.Repeat("abc,1,2\r\n", rows)+"abc,?,2"), sales)
	if want := fmt.Sprintf("\nf:%d:5: column count", rows+2); !strings.Contains(got, want) || strings.Count(got, "\n") != rows {
		t.Errorf("the outcome ends with %q, want %q after all the rows", got[len(got)-80:], want)
	}
}

func TestInference(t *testing.T) {
	for _, c := range [][2]string{
		{"Timestamp,n,x,ok,seen,note\n1767607203,1,2,true,2026-01-05,\n1767607204,,2.5,FALSE,2026-01-06 01:02:03,a",
			"(n integer, x real, ok boolean, seen tstamp, note varchar)\n" +
				"2026-01-05T10:00:03Z [1 2.0 true 2026-01-05T00:00:00Z ]\n2026-01-05T10:00:04Z [NULL 2.5 false 2026-01-06T01:02:03Z a]"},
		{"zip,phone,ip,id,big\n007,+441234567890,192.168.100.200,12345678901234567890,9007199254740993\n8,1,1,1,0.5",
			"(zip varchar, phone varchar, ip varchar, id varchar, big real)\n" +
				"[007 +441234567890 192.168.100.200 12345678901234567890 9007199254740992.0]\n[8 1 1 1 0.5]"},
		{"Report;\nBy:;me\n\na;b\n1.234;1,5\n2;3", "(a integer, b real)\n[1234 1.5]\n[2 3.0]"},
		{",a\n0,x\n1,y", "(column1 integer, a varchar)\n[0 x]\n[1 y]"},
		{"a,b\n1.125,\"1,5\"\n2,x", "(a real, b varchar)\n[1.125 1,5]\n[2.0 x]"},
		{"a;b\n1,234;x", "(a real, b varchar)\n" + `f:2:1: column a: "1,234" is ambiguous`},
		{`{"a":1,"b":"1"} {"a":"NaN","c":[1, 2]}`, "(a real, b integer, c varchar)\n[1.0 1 NULL]\n[NaN NULL [1, 2]]"},
		{"1,2\n3,4", "f:1:1: this line holds values, not names"},
		{"[[1,2]]", "f: there are no names of columns"},
		{"", "f: there is no header"},
		{"\x7fELF\x02\x01\x00\x00", "f: this is not text"},
		{"\"net\r\nprice\"\n1", "(net price integer)"},
	} {
		got, _ := load(strings.NewReader(c[0]), nil)
		if !strings.HasPrefix(got, c[1]) {
			t.Errorf("%q gave\n%s\nwant\n%s", c[0], got, c[1])
		}
	}
}

func TestLateRowsAreNotMisread(t *testing.T) {
	padding := strings.Repeat("x", 1000)
	csv := "n,pad\n" + strings.Repeat("1,"+padding+"\n", sampleBytes/1000)
	lines := strings.Repeat(`{"n":1,"pad":"`+padding+"\"}\n", sampleBytes/1000)
	for _, c := range []struct{ text, fromFile, fromPipe string }{
		{csv + "1.5,y", "[1.5 y]", "1.5 is not a whole number (the table was made from"},
		{csv + "007,y", "[007 y]", `"007" is not a valid integer`},
		{lines + `{"n":2,"pad":"y","new":3}`, "[2 y 3]", `the key "new" is new`},
	} {
		file, _ := load(strings.NewReader(c.text), nil)
		pipe, _ := load(io.MultiReader(strings.NewReader(c.text)), nil)
		if !strings.HasSuffix(file, c.fromFile) || !strings.Contains(pipe, c.fromPipe) {
			t.Errorf("want %q and %q, got %q and %q", c.fromFile, c.fromPipe, file[len(file)-40:], pipe[len(pipe)-200:])
		}
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		file   string
		schema *tuple.Schema
		want   []string
	}{
		{"item,count,unit_price,payd\na,1,2,0", sales, []string{`f: "payd" is left out, as the table has no such column; did you mean paid?`}},
		{"item,count,unit_price\n", sales, []string{"f: there are no rows"}},
		{"a\n$1.50\n2 €", nil, []string{`f: column a is text, not numbers, because of "$1.50" on line 2`}},
		{"a\n13.02.2026\n14.02.2026\nsoon", nil, []string{`f: column a is text, not times, because "soon" on line 4 is not a time`}},
		{"tstamp,a\n46066,1", nil, []string{"f: a time in the first row was read as 1970-01-01T12:47:46Z; if it is a spreadsheet's count of days, format its column as 2026-01-31"}},
		{"tstamp,a\n0,1\n46066,1", nil, nil},
	} {
		if _, got := load(strings.NewReader(c.file), c.schema); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestReadWhole(t *testing.T) {
	for _, n := range []int{1, 2 * batchRows, unmeasuredBytes / 16} { // The last is read twice.
		var file []byte
		for i := range n {
			file = fmt.Appendf(file, `["a%d",%[1]d,2]`, i)
		}
		rows, _, err := ReadWhole("f", file, salesTable, Options{}, 64<<20)
		if err != nil || rows.Len() != n || rows.Text(n-1, 0) != fmt.Sprint("a", n-1) || rows.Int(n/2, 1) != int64(n/2) {
			t.Fatalf("got %v, want %d rows", err, n)
		}
		if again, _, err := ReadWhole("f", file, salesTable, Options{}, rows.Size()); err != nil || again.Len() != n {
			t.Errorf("%d rows at the limit: %v", n, err)
		}
		if _, _, err := ReadWhole("f", file, salesTable, Options{}, rows.Size()-1); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("%d rows over the limit: %v", n, err)
		}
	}
	for _, start := range []string{`["a",1,2]`, "item,count,unit_price\na,1,2"} {
		for size, want := range map[int]error{4000: nil, 4001: ErrTooLarge} {
			if _, _, err := ReadWhole("f", []byte(start+strings.Repeat("\n", size-len(start))), salesTable, Options{}, 1000); !errors.Is(err, want) {
				t.Errorf("%q in %d bytes of text: %v", start, size, err)
			}
		}
	}
}

func bound(tb testing.TB, file io.Reader, options Options) *Reader {
	tb.Helper()
	r, err := NewReader("f", file, options)
	if err == nil {
		err = r.Bind(salesTable)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func TestSlowPipeGivesRowsAsTheyCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pipe, feed := io.Pipe()
		defer feed.Close()
		go fmt.Fprint(feed, "item,count,unit_price\na,1,2\nb,")
		r := bound(t, pipe, Options{MaxWait: time.Second})
		for _, want := range []string{"a", "b"} {
			rows, err := r.Next()
			if err != nil || rows.Len() != 1 || rows.Text(0, 0) != want {
				t.Fatalf("got %v, want the row %s", err, want)
			}
			go fmt.Fprint(feed, "3,4\n")
		}
	})
}

func benchmarkFiles(rows int) map[string]string {
	csv, lines := []byte("tstamp,item,count,unit_price,paid\n"), []byte(nil)
	for i := range rows {
		at := tuple.Time(1767607203e9 + int64(i)*1e6)
		csv = fmt.Appendf(csv, "%s,192.168.1.%d,%d,%d.25,true\n", at, i%250, i, i%1000)
		lines = fmt.Appendf(lines, `{"tstamp":"%s","item":"192.168.1.%d","count":%d,"unit_price":%d.25,"paid":true}`+"\n", at, i%250, i, i%1000)
	}
	return map[string]string{"csv": string(csv), "jsonl": string(lines)}
}

func TestNoAllocationPerRow(t *testing.T) {
	for format, file := range benchmarkFiles(5 * batchRows) {
		r := bound(t, strings.NewReader(file), Options{KeepTimes: true})
		if n := testing.AllocsPerRun(3, func() { _, _ = r.Next() }); n > 10 {
			t.Errorf("%s: %v allocations for a batch", format, n)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	const rows = 200_000
	for format, file := range benchmarkFiles(rows) {
		b.Run(format, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				r := bound(b, strings.NewReader(file), Options{KeepTimes: true})
				for _, err := r.Next(); !errors.Is(err, io.EOF); _, err = r.Next() {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
