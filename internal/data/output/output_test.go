package output

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

const noon = tuple.Time(1767614400e9)

var (
	integer = tuple.IntValue
	text    = tuple.StringValue
	hosts   = tuple.NewSchema(
		tuple.Column{Name: "host", Type: tuple.String},
		tuple.Column{Name: "n", Type: tuple.Int, Nullable: true},
		tuple.Column{Name: "note", Type: tuple.String})
)

func batch(tb testing.TB, schema *tuple.Schema, rows ...[]tuple.Value) *tuple.Batch {
	tb.Helper()
	b := tuple.NewBatch(schema)
	for _, row := range rows {
		if err := b.Append(0, row...); err != nil {
			tb.Fatal(err)
		}
	}
	return b
}

func TestFormats(t *testing.T) {
	for format, want := range map[Format]string{
		Table: `host       n  note
------  ----  -------------
日本語  1200  a\x1b[2J\n"b"
=1+1    NULL
x         -5  \xff\u202e

host  n  note
----  -  ----

limit  2026-01-05T12:00:00Z    2.0  true
limit  2026-01-05T12:00:00.5Z  NaN
`,
		CSV: "host,n,note\n日本語,1200,\"a\\x1b[2J\n\"\"b\"\"\"\n\"'=1+1\",,\"\"\nx,-5,\"\ufffd\\u202e\"\n" + `
host,n,note

limit,2026-01-05T12:00:00Z,2.0,true
limit,2026-01-05T12:00:00.5Z,NaN
`,
		JSONL: `{"host":"日本語","n":1200,"note":"a\u001b[2J\n\"b\""}
{"host":"=1+1","n":null,"note":""}
{"host":"x","n":-5,"note":"` + "\ufffd" + `\u202e"}
{"automaton":"limit","time":"2026-01-05T12:00:00Z","values":[2.0,true]}
{"automaton":"limit","time":"2026-01-05T12:00:00.5Z","values":["NaN"]}
`,
	} {
		var out strings.Builder
		w := NewWriter(&out, format)
		err := errors.Join(
			w.Rows(batch(t, hosts,
				[]tuple.Value{text("日本語"), integer(1200), text("a\x1b[2J\n\"b\"")},
				[]tuple.Value{text("=1+1"), {}, text("")})),
			w.Rows(batch(t, tuple.NewSchema(hosts.Columns()...), []tuple.Value{text("x"), integer(-5), text("\xff\u202e")})),
			w.End(),
			w.Rows(batch(t, hosts)),
			w.Send("limit", noon, []tuple.Value{tuple.RealValue(2), tuple.BoolValue(true)}),
			w.Send("limit", noon+5e8, []tuple.Value{tuple.RealValue(math.NaN())}),
			w.Flush())
		if err != nil || out.String() != want {
			t.Errorf("%s: error %v, got\n%s\nwant\n%s", format, err, &out, want)
		}
	}
}

func TestATableIsMeasuredOverItsFirstThousandLines(t *testing.T) {
	for wideLine, want := range map[int]string{1000: "n\n----\n", 1001: "n\n-\n"} {
		lines := make([][]tuple.Value, wideLine-1) // The header takes one line.
		for i := range lines {
			lines[i] = []tuple.Value{tuple.StringValue("x")}
		}
		lines[len(lines)-1][0] = tuple.StringValue("wide")
		var out strings.Builder
		if err := Print(&out, Table, Tabulate("n", lines)); err != nil || !strings.HasPrefix(out.String(), want) || !strings.HasSuffix(out.String(), "wide\n") {
			t.Errorf("with line %d wide, it starts %.12q: %v", wideLine, &out, err)
		}
	}
}

func TestRepeatedNamesStayApartInJSON(t *testing.T) {
	a, a2 := tuple.Column{Name: "a", Type: tuple.Int}, tuple.Column{Name: "a_2", Type: tuple.Int}
	rows := batch(t, tuple.NewSchema(a, a, a2), []tuple.Value{integer(1), integer(2), integer(3)})
	if got, want := string(NewJSONKeys(rows.Schema()).AppendRow(nil, rows, 0)), `{"a":1,"a_3":2,"a_2":3}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type countingWriter struct{ bytes int }

func (w *countingWriter) Write(p []byte) (int, error) {
	w.bytes += len(p)
	return len(p), nil
}

func TestOutputStreamsWithoutAllocating(t *testing.T) {
	rows := batch(t, hosts, []tuple.Value{text("example.org"), integer(math.MaxInt64), text(`"quoted"`)})
	values := []tuple.Value{tuple.RealValue(0.1), tuple.TstampValue(noon)}
	for _, format := range []Format{Table, CSV, JSONL} {
		for name, write := range map[string]func(*Writer) error{
			"rows":  func(w *Writer) error { return w.Rows(rows) },
			"sends": func(w *Writer) error { return w.Send("x", noon, values) },
		} {
			var out countingWriter
			w := NewWriter(&out, format)
			allocations := testing.AllocsPerRun(1, func() {
				for range 10 * heldLines {
					_ = write(w)
				}
			})
			if allocations > 0 || out.bytes == 0 {
				t.Errorf("%s %s: %v allocations, and %d bytes written before a flush", format, name, allocations, out.bytes)
			}
		}
	}
}

func TestWriteErrorSticks(t *testing.T) {
	r, pipe := io.Pipe()
	r.Close()
	w := NewWriter(pipe, JSONL)
	if err := w.Send("x", noon, nil); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{w.Flush(), w.Rows(batch(t, hosts)), w.End()} {
		if !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v, want the write's error", err)
		}
	}
}

func FuzzValues(f *testing.F) {
	for _, real := range []float64{0, -2, 0.1, 1e-7, 1e21, math.Inf(-1), math.MaxFloat64} {
		f.Add(math.Float64bits(real), "a\x00\u009b\xc3\\\u2028é😀")
	}
	f.Fuzz(func(t *testing.T, bits uint64, s string) {
		for _, typ := range []tuple.Type{tuple.Null, tuple.Int, tuple.Real, tuple.Bool, tuple.Tstamp} {
			v := tuple.BitsValue(typ, bits)
			if got := string(v.AppendTo(nil)); got != v.String() || !json.Valid(AppendJSON(nil, v)) {
				t.Errorf("%s %s is written as %s, and in JSON as %s", typ, v, got, AppendJSON(nil, v))
			}
		}
		var decoded string
		if err := json.Unmarshal(AppendJSONString(nil, s), &decoded); err != nil || decoded != string([]rune(s)) {
			t.Errorf("%q came back from JSON as %q, %v", s, decoded, err)
		}
		if shown := string(AppendPrintable(nil, s)); !utf8.ValidString(shown) || strings.ContainsFunc(shown, isTerminalControl) {
			t.Errorf("%q is shown as %q", s, shown)
		}
	})
}
