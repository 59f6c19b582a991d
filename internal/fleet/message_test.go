package fleet

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

func TestAMessageIsPlainMessagePackWithRoomToGrow(t *testing.T) {
	today := (&message{mark: mark{1, 2, 3}, parts: []part{{"A", 0, flowRows(0, 2)}, {"B", 1, flowRows(2, 1)}}}).encode()
	var fields []any
	if err := msgpack.Unmarshal(today, &fields); err != nil {
		t.Fatal(err)
	}
	parts := fields[messageFields-1].([]any)
	parts[0] = append(parts[0].([]any), map[string]any{"later": []int{1}})
	if got, want := describeMessage(must(msgpack.Marshal(append(fields, []any{}, "later", nil)))), describeMessage(today); got != want {
		t.Errorf("with more elements it says\n%s\nand not\n%s", got, want)
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	empty := func(count int) part { // these rows take no bytes
		rows := tuple.NewBatch(tuple.NewSchema())
		rows.Extend(count)
		return part{name: "T", rows: rows}
	}
	tick := new(message).encode()
	for want, data := range map[string][]byte{
		"has format 3, and this release reads up to 2": must(msgpack.Marshal([]int{3})),
		"it has a count of -1":                         must(msgpack.Marshal([]any{1, 0, 0, 0, 0, -1, 0, []any{}})),
		"has 7 elements, and needs 8":                  slices.Concat([]byte{tick[0] - 1}, tick[1:]),
		"more follows its end":                         slices.Concat(tick, tick),
		"at least 32769, and the limit is 32768":       (&message{parts: []part{empty(maxMessageRows), empty(1)}}).encode(),
		"run 0 step 0":                                 (&message{parts: []part{empty(maxMessageRows - 1), empty(1)}}).encode(),
	} {
		if _, err := decodeMessage(data); err != nil && !strings.Contains(err.Error(), want) || (err == nil) != (want == "run 0 step 0") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoWriterReachesTheLimitOfRows(t *testing.T) {
	rows := tuple.NewBatch(tuple.NewSchema())
	rows.Extend(2 * maxMessageRows)
	if n, _ := fit(rows, 0, messageBytes); n > maxMessageRows {
		t.Errorf("%d rows fit in a message, and readers take %d", n, maxMessageRows)
	}
}

// FuzzMessage uses a decoded message in every way that a reader does: it inserts
// it into tables and feeds it to a combiner.
func FuzzMessage(f *testing.F) {
	f.Add((&message{parts: []part{{"Flows", 0, flowRows(0, 3)}}}).encode())
	for _, line := range recorded(f, messagesRecord) {
		f.Add(fromText(line[0]))
	}
	for _, line := range recorded(f, partialsRecord) {
		f.Add(fromText(line[2]))
	}
	var queries []*splitQuery
	for _, selected := range splitSelects {
		queries = append(queries, splitJob(f, selected).splits[0])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decodeMessage(data)
		if err != nil {
			return
		}
		encoded := m.encode()
		if again, err := decodeMessage(encoded); err != nil || !bytes.Equal(again.encode(), encoded) {
			t.Errorf("the message changed on its way: %v", err)
		}
		for _, p := range m.parts {
			checkInsertable(t, p)
			const tight = 1 << 10
			if n, _ := fit(p.rows, 0, tight); n > 0 {
				if size := len((&message{parts: []part{{"T", 0, p.rows.Slice(0, n)}}}).encode()); size > tight {
					t.Errorf("%d rows were to fit in %d bytes, and take %d", n, tight, size)
				}
			}
			for row := range p.rows.Len() { // Skip distant times: a day of empty windows would make the fuzzer slow.
				p.rows.SetTime(row, windowStart+p.rows.Time(row)%tuple.Time(4*time.Second))
			}
		}
		m.clock = windowStart.Add(5 * time.Second)
		for _, q := range queries {
			once, err := combine(q, m, m)
			if twice, again := combine(q, m, m); once != twice || fmt.Sprint(err) != fmt.Sprint(again) {
				t.Errorf("it combines to %s, %v and then to %s, %v", once, err, twice, again)
			}
		}
	})
}

func checkInsertable(t *testing.T, p part) {
	for _, table := range []tuple.Table{p.table(), standard.Flows, standard.Allowances} {
		table = withOrigin(table)
		converted, err := convertRows(p.rows, "a", table, 1)
		if err != nil {
			continue
		}
		if converted.Len() != p.rows.Len() {
			t.Fatalf("%d rows landed as %d", p.rows.Len(), converted.Len())
		}
		site, _ := table.Schema.Index(siteColumn)
		for row := range converted.Len() {
			if converted.Text(row, site) != "a" || converted.Time(row) != 1 || tuple.Time(converted.Bits(row, site+1)) != p.rows.Time(row) {
				t.Fatalf("the row %v landed as %v", p.rows.Values(row, nil), converted.Values(row, nil))
			}
		}
	}
}
