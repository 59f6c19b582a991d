package rowfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// FuzzReader checks that no file causes a panic, and that the result does not depend on how reads split the bytes.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		"Title\r\n\r\ntstamp;item;count;unit_price\r\n2026-01-05 10:00;\"a\"\"b\";1.234;1,5\r\n",
		"a,1,2\n'=b,3,4e1,false", `{"item":"\u00e9","count":1,"unit_price":2.5,"x":[{}],"timestamp":1}`,
		`[["a",1,2],["b",3,4,true]]`, utf16Of("\ufeffa\tb\n1\t2", false), "a|b\n\xe9|−1",
		"item,count,unit_price\r\"a\rb\",1 200,\"1,234.5\"\ritem,count,unit_price\rTotal,1e3,NaN", gzipOf("tstamp,x\n46066.5,31/01/2026\n"),
		`[{"tstamp":"2026-01-05T10:00:03+01:00","a":"007"},{"a":null,"b":"2026-01-05"}]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		for _, schema := range []*tuple.Schema{sales, nil} {
			whole, _ := load(bytes.NewBuffer(file), schema)
			pieces, _ := load(iotest.OneByteReader(bytes.NewReader(file)), schema)
			if whole != pieces {
				t.Errorf("read whole:\n%s\nread a byte at a time:\n%s", whole, pieces)
			}
		}
	})
}

// FuzzScanners compares the CSV and JSON scanners with the standard library's, on files that both accept.
func FuzzScanners(f *testing.F) {
	f.Add("a,\"b\"\"\n,\"\n\n,c,\n")
	f.Add(`{"a":"\ud83d\ude00\"","b":[1,{"c":"]"}] , "d":-1.5e3,"e":null}`)
	records := func(t *testing.T, text string, s scanner) (all [][]string) {
		r := &Reader{in: newInput("f", strings.NewReader(text), 0)}
		r.use(s)
		for err := r.scan(false); !errors.Is(err, io.EOF); err = r.scan(false) {
			if err != nil {
				t.Fatal(err)
			}
			record := []string{}
			for _, c := range r.cells {
				cell := r.in.text(c.start, c.end)
				switch c.kind {
				case csvQuoted:
					cell = strings.ReplaceAll(cell, `""`, `"`)
				case jsonString:
					cell = `"` + cell + `"`
				}
				record = append(record, strings.Clone(cell))
			}
			all = append(all, record)
		}
		return all
	}
	blank := func(record []string) bool { return strings.Join(record, "") == "" }
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > maxKeyBytes {
			return
		}
		standard := csv.NewReader(strings.NewReader(text))
		standard.FieldsPerRecord = -1
		if want, err := standard.ReadAll(); err == nil && !strings.ContainsAny(text, " \t\r#") { // Only this package trims, and has comments.
			got := records(t, text, newCSVScanner(','))
			if !slices.EqualFunc(slices.DeleteFunc(got, blank), slices.DeleteFunc(want, blank), slices.Equal) {
				t.Errorf("CSV: got %q, want %q", got, want)
			}
		}
		if decoder := json.NewDecoder(strings.NewReader(text)); strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
			var want []string
			for _, _ = decoder.Token(); decoder.More(); { // The text is valid, so Token cannot fail.
				var value json.RawMessage
				_, _ = decoder.Token()
				_ = decoder.Decode(&value)
				want = append(want, string(value))
			}
			if got := records(t, text, newJSONScanner()); len(got) != 1 || !slices.Equal(got[0], want) {
				t.Errorf("JSON: got %q, want %q", got, want)
			}
		}
	})
}

// FuzzFastPaths compares the fast parsers of numbers and times with the general conversions.
func FuzzFastPaths(f *testing.F) {
	for _, seed := range []string{"0", "-0", "-999999999999999999", "0.1", "9999999999999999999", "1767607203.25", "1767607203250",
		"-1234567.891234", "2026-01-05T10:00:03.191+01:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := plainInt(text); ok {
			if want, err := strconv.ParseInt(text, 10, 64); err != nil || got != want {
				t.Errorf("integer: got %d, want %d, %v", got, want, err)
			}
		}
		if got, ok := plainReal(text, '.'); ok {
			if want, err := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
				t.Errorf("real: got %v, want %v, %v", got, want, err)
			}
		}
		if got, ok := plainEpoch(text); ok {
			if want, err := parseEpoch(text); err != nil || got != want {
				t.Errorf("epoch: got %v, want %v, %v", got, want, err)
			}
		}
		if got, err := new(timeParser).parse(text); err == nil {
			if want, err := time.Parse(time.RFC3339Nano, text); err == nil && !got.UTC().Equal(want) {
				t.Errorf("time: got %v, want %v", got, want)
			}
		}
	})
}

var escapedInCSV = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\x{202d}\x{202e}]|\r([^\n]|$)`)

// FuzzRoundTrip checks that hwcache reads its own output back unchanged.
func FuzzRoundTrip(f *testing.F) {
	for i, seed := range []string{"", "=1+1", "'=x", "' @", "'a", " a ", "a\r\n\"b\";,|\t", "é", "007", "text", "\ufeff", "-"} {
		f.Add(seed, math.Float64bits(1.125*float64(i)))
	}
	f.Add("a", math.Float64bits(math.Inf(-1)))
	f.Add("12,5", math.Float64bits(1.125))
	schema := tuple.NewSchema(
		tuple.Column{Name: "text", Type: tuple.String}, tuple.Column{Name: "maybe", Type: tuple.String, Nullable: true},
		tuple.Column{Name: "-n", Type: tuple.Int}, tuple.Column{Name: "x", Type: tuple.Real}, tuple.Column{Name: "at", Type: tuple.Tstamp})
	f.Fuzz(func(t *testing.T, text string, bits uint64) {
		if math.IsNaN(math.Float64frombits(bits)) {
			bits = math.Float64bits(math.NaN())
		}
		s := tuple.StringValue(strings.ToValidUTF8(text, "?"))
		numbers := []tuple.Value{tuple.BitsValue(tuple.Int, bits), tuple.BitsValue(tuple.Real, bits), tuple.BitsValue(tuple.Tstamp, bits)}
		rows := tuple.NewBatch(schema)
		err := errors.Join(rows.Append(0, append([]tuple.Value{s, s}, numbers...)...), rows.Append(0, append([]tuple.Value{s, {}}, numbers...)...))
		for _, format := range []output.Format{output.CSV, output.JSONL} {
			var file bytes.Buffer
			w := output.NewWriter(&file, format)
			if err := errors.Join(err, w.Rows(rows), w.End()); err != nil {
				t.Fatal(err)
			}
			if format == output.CSV && escapedInCSV.MatchString(text) {
				continue // CSV shows these as escapes.
			}
			got, _, err := ReadWhole("f", file.Bytes(), tuple.Table{Schema: schema}, Options{}, 1<<28)
			if err != nil || got.Len() != 2 || !slices.Equal(got.Values(1, got.Values(0, nil)), rows.Values(1, rows.Values(0, nil))) {
				t.Errorf("%q does not read back: %v", &file, err)
			}
		}
	})
}
