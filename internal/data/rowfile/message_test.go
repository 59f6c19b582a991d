package rowfile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// tableOf takes columns such as "name:s count:i level:r? on:b when:t", where ? allows NULL.
func tableOf(columns string) tuple.Table {
	types := map[byte]tuple.Type{'s': tuple.String, 'i': tuple.Int, 'r': tuple.Real, 'b': tuple.Bool, 't': tuple.Tstamp}
	var all []tuple.Column
	for column := range strings.FieldsSeq(columns) {
		name, kind, _ := strings.Cut(column, ":")
		all = append(all, tuple.Column{Name: name, Type: types[kind[0]], Nullable: len(kind) > 1})
	}
	return tuple.Table{Name: "T", Schema: tuple.NewSchema(all...)}
}

func cellsOf(rows *tuple.Batch) string {
	var text []byte
	for row := range rows.Len() {
		for _, v := range rows.Values(row, nil) {
			text = append(output.AppendJSON(text, v), ' ')
		}
		text = append(text[:len(text)-1], ';')
	}
	return string(text)
}

var messageCases = []struct{ columns, message, rows, problem string }{
	{"topic:s temperature:r state:b? battery:i?", `{"update":{"state":"idle"},"Temperature":21.5,"state":"ON","topic":"other"}`, `"a/b" 21.5 true null;`, ""},
	{"power:i energy_total:r energy:i?", `{"Time":"2026-01-31T09:30:00","ENERGY":{"Total":1.5,"Power":12}}`, `12 1.5 null;`, ""},
	{"ds18b20_2_temperature:r", `{"DS18B20-1":{"Temperature":1.5},"DS18B20-2":{"Temperature":2.5}}`, `2.5;`, ""},
	{"temperature:r", `{"A":{"Temperature":1},"B":{"Temperature":2}}`, "", "several keys are called temperature"},
	{"color:s color_x:r", `{"color":{"x":0.5}}`, `"{\"x\":0.5}" 0.5;`, ""},
	{"topic:s value:r unit:s?", " 21.5\n", `"a/b" 21.5 null;`, ""},
	{"topic:s power:b", "OFF", `"a/b" false;`, ""},
	{"state:s", `"on\u00e9"`, `"oné";`, ""},
	{"state:s", `it's "on"`, `"it's \"on\"";`, ""},
	{"a:i b:i", "5", "", "needs a column named value"},
	{"a:i", "warm", "", `column a: "warm" is not a valid`},
	{"a:i b:i", `{"a":1}`, "", "no value for column b"},
	{"topic:s a:i?", `{"b":1}`, "", "no key names a column"},
	{"a:i", `[{"a":1},{"a":"x"},{"a":3}]`, "1;3;", "element 2: column a"},
	{"a:i", `[{"a":1},{"a":2}`, "", "bad JSON"},
	{"a:i", `{"a":1} {"a":2}`, "", "expected the end"},
	{"a:i", `{"count":2,"data":[{"a":1},{"a":2}]}`, "1;2;", ""},
	{"a:i", `{"count":0,"data":[]}`, "", ""},
	{"id:i w:r?", `{"meta":{"id":77},"data":[{"id":1,"w":5},{"id":2,"w":6}]}`, "1 5.0;2 6.0;", ""},
	{"temp:i hum:i?", `{"temp":20,"forecast":[{"temp":21,"hum":"high"}]}`, "20 null;", ""},
	{"temp:i", `{"temp":20,"forecast":[{"temp":21},{"temp":22}]}`, "20;", ""},
	{"a:s", "{\"a\":\"\xff\"}", "", "not UTF-8"},
}

func TestMessagesBecomeRows(t *testing.T) {
	for _, c := range messageCases {
		table := tableOf(c.columns)
		d := NewDecoder(table, time.UTC)
		for range 2 { // the second time, its keys are known
			rows := tuple.NewBatch(table.Schema)
			err := d.Append(rows, []byte("a/b"), []byte(c.message))
			if got := cellsOf(rows); got != c.rows || (err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) {
				t.Errorf("%s into %s: got %s, %v", c.message, c.columns, got, err)
			}
		}
	}
}

func TestEachTopicHasItsOwnOrderOfDayAndMonth(t *testing.T) {
	table := tableOf("seen:t")
	d, rows := NewDecoder(table, time.UTC), tuple.NewBatch(table.Schema)
	for _, step := range []struct{ topic, date, want string }{
		{"paris", "13/01/2026", "2026-01-13"},
		{"boston", "01/02/2026", ""},
		{"boston", "01/13/2026", "2026-01-13"},
		{"boston", "01/02/2026", "2026-01-02"},
		{"paris", "01/02/2026", "2026-02-01"},
	} {
		got := ""
		if d.Append(rows, []byte(step.topic), []byte(`{"seen": "`+step.date+` 10:00"}`)) == nil {
			got = rows.Tstamp(rows.Len()-1, 0).UTC().Format(time.DateOnly)
		}
		if got != step.want {
			t.Errorf("%s from %s is %q", step.date, step.topic, got)
		}
	}
}

func TestAMessageGivesItsRowsOwnTime(t *testing.T) {
	table := tableOf("a:i")
	table.Time = tuple.RowTime
	rows := tuple.NewBatch(table.Schema)
	err := NewDecoder(table, time.FixedZone("", 3600)).Append(rows, nil, []byte(`{"timestamp":"2026-01-31T09:30:00","a":1}`))
	if want := tuple.TimeOf(time.Date(2026, 1, 31, 8, 30, 0, 0, time.UTC)); err != nil || rows.Time(0) != want {
		t.Errorf("got %d rows, %v", rows.Len(), err)
	}
}

var tailCases = []struct{ file, rows, bad string }{
	{"\ufeffname;n\r\nx;1\r\n\"two\nlines\";2\r\ny;z\r\n\r\nw;4", `1 "x";2 "two\nlines";4 "w";`, "5 "},
	{"n,name\n1,x\nname,n\ny,2\n\xff,3\nz,4\n", `1 "x";2 "y";4 "z";`, "5 "},
	{"1,x\n2,y\n", `1 "x";2 "y";`, ""},
	{"name,count\nx,1\n1,1\n", "", "2 3 "},
	{"n,name\n1,\"x\"y\n2,y\n", `2 "y";`, "2 "},
	{`{"n":1,"name":"x"}` + "\n{\"n\":\nwords\n# note\n" + `{"name":"y","n":2}`, `1 "x";2 "y";`, "2 3 "},
}

// readInTwo reads a file as if the server had been restarted when it had some bytes.
func readInTwo(file string, cut int) (_, bad string) {
	table := tableOf("n:i name:s")
	rows := tuple.NewBatch(table.Schema)
	note := func(line int, _ []byte, _ error) { bad += fmt.Sprint(line, " ") }
	first := NewTail("log", Place{}, table, time.UTC)
	used := first.Read([]byte(file[:cut]), false, rows, note)
	NewTail("log", first.Place, table, time.UTC).Read([]byte(file[used:]), true, rows, note)
	return cellsOf(rows), bad
}

func TestATailResumesWithItsOrderOfDatesAndItsDecimalMarks(t *testing.T) {
	table := tableOf("seen:t x:r")
	rows, place := tuple.NewBatch(table.Schema), Place{}
	for _, piece := range []string{"seen,x\n13/01/2026 10:00,\"1.234,5\"\n", "03/02/2026 10:00,\"1,234\"\n"} {
		tail := NewTail("log.csv", place, table, time.UTC)
		tail.Read([]byte(piece), false, rows, func(_ int, _ []byte, cause error) { t.Error(cause) })
		place = tail.Place
	}
	if got := fmt.Sprint(rows.Values(rows.Len()-1, nil)); got != "[2026-02-03T10:00:00Z 1.234]" {
		t.Errorf("the last row is %s", got)
	}
}

func TestATailResumesAtAnyByte(t *testing.T) {
	for _, c := range tailCases {
		for cut := range len(c.file) + 1 {
			// A header that does not fit the table is set aside too.
			if rows, bad := readInTwo(c.file, cut); rows != c.rows || strings.TrimPrefix(bad, "1 ") != c.bad {
				t.Errorf("%q at %d: got %s, and the bad lines %s", c.file, cut, rows, bad)
				break
			}
		}
	}
}

func FuzzMessagesAndTails(f *testing.F) {
	for _, c := range messageCases {
		f.Add(c.message, uint(0))
	}
	for _, c := range tailCases {
		f.Add(c.file, uint(12))
	}
	table := tableOf("topic:s a:i? value:s? when:t? on:b?")
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		rows := tuple.NewBatch(table.Schema)
		err := NewDecoder(table, time.UTC).Append(rows, []byte("t"), []byte(text))
		if err == nil && rows.Len() == 0 && !strings.Contains(text, "[") {
			t.Error("the message gave neither a row nor an error")
		}
		readInTwo(text, int(cut%uint(len(text)+1)))
	})
}
