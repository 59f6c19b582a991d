package fleet

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/testing/compat"
	"github.com/hwcache/hwcache/tuple"
)

const messagesRecord, partialsRecord = "testdata/messages.txt", "testdata/partials.txt"

var everyType = []tuple.Value{
	tuple.IntValue(math.MinInt64), tuple.RealValue(-2.5), tuple.BoolValue(true), tuple.TstampValue(1_700_000_000_123_456_789), tuple.StringValue("é *.>\xff"),
}

func TestReleasedNames(t *testing.T) {
	facts := []string{
		"stream, bucket and object store " + fleetName,
		"header " + previousHeader,
		"subject " + rowsSubject("3", "Flows", "Flat7"),
		"subject " + tickSubject(3),
		"subject " + resultsSubject(3, "Traffic"),
		"object " + backupName("Traffic", 3, 1),
		"table " + createStatus[:strings.IndexByte(createStatus, ')')+1],
		"position " + encodePosition(cursor{1, 2}),
		"position " + encodePosition(missing{1, 2}),
		"position " + encodePosition(checkpoint{cursor{1, 2}, 3, 4, 5}),
		"position " + encodePosition(collected{[]cursor{{1, 2}}, []cursor{{3, 4}}, 5}),
	}
	for _, table := range []tuple.Table{positionsTable, withOrigin(sendsTable)} {
		for _, column := range table.Schema.Columns() {
			facts = append(facts, fmt.Sprint("column ", table.Name, ".", column.Name, " ", column.Type))
		}
	}
	options := Options{Partitions: 1000, PartitionKeys: []string{"Flows=Daddr+dport"}}
	for _, topic := range []string{"Flows", "Dns"} {
		facts = append(facts, fmt.Sprint("key ", layoutKey(topic), " holds ", options.layoutOf(topic)))
	}
	for _, v := range everyType {
		facts = append(facts, fmt.Sprintf("key of the row %q is %s%s", v, tablePrefix("Rates"), rowKey(v)))
	}
	for _, key := range [][]tuple.Value{everyType, {{}}, {tuple.RealValue(math.NaN())}, {tuple.RealValue(math.Copysign(0, -1))}, {tuple.StringValue("flat7")}} {
		facts = append(facts, fmt.Sprintf("partition of %q is %d", key, options.layoutOf("Flows").partitionOf(key)))
	}
	compat.Hold(t, "testdata/names.txt", facts)
}

// recorded returns the lines of a golden file, split at tabs.
func recorded(tb testing.TB, record string) (lines [][]string) {
	text, err := os.ReadFile(record)
	if err != nil && os.Getenv("RECORD") != "1" {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return lines
}

func toText(data []byte) string   { return base64.StdEncoding.EncodeToString(data) }
func fromText(text string) []byte { return must(base64.StdEncoding.DecodeString(text)) }

func describeRows(rows *tuple.Batch) (text string) {
	for row := range rows.Len() {
		text += fmt.Sprintf(" %d%q", rows.Time(row), rows.Values(row, nil))
	}
	return text
}

func describeMessage(data []byte) string {
	m, err := decodeMessage(data)
	if err != nil {
		return err.Error()
	}
	text := fmt.Sprintf("run %d step %d row %d clock %d lost %d gaps %d", m.run, m.step, m.row, m.clock, m.missing.Lost, m.missing.Gaps)
	for _, p := range m.parts {
		text += fmt.Sprint("; ", p.name, " persistent ", p.persistent())
		for _, column := range p.rows.Schema().Columns() {
			text += fmt.Sprint(" ", column.Name, ":", column.Type)
		}
		text += describeRows(p.rows)
	}
	return text
}

// Each line of the golden file holds a message that a release wrote, and its meaning. Every
// such message must still decode, whatever the current encoder writes.
func TestReleasedMessages(t *testing.T) {
	var plain, nullable []tuple.Column
	for i, v := range everyType {
		plain = append(plain, tuple.Column{Name: fmt.Sprint("c", i), Type: v.Type()})
		nullable = append(nullable, tuple.Column{Name: fmt.Sprint("n", i), Type: v.Type(), Nullable: true})
	}
	full, holed := tuple.NewBatch(tuple.NewSchema(plain...)), tuple.NewBatch(tuple.NewSchema(nullable...))
	for _, err := range []error{full.Append(9, everyType...), holed.Append(9, everyType...), holed.Append(8, make([]tuple.Value, len(everyType))...)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	all := [][]byte{
		new(message).encode(), // a tick
		(&message{mark: mark{run: 1 << 52, step: 2}, missing: missing{3, 4}, parts: []part{{"Exported", 0, full}}}).encode(),
		(&message{mark: mark{step: 5, row: math.MaxInt64}, clock: 1 << 60, parts: []part{{"Stream", 0, holed}, {"Table", 1, full}}}).encode(),
		entryOf(tuple.Table{Name: "Pushed", Persistent: true}, full, 0),
	}
	for _, line := range recorded(t, messagesRecord) {
		all = append(all, fromText(line[0]))
	}
	var facts []string
	for _, data := range all {
		facts = append(facts, toText(data)+"\t"+describeMessage(data))
	}
	compat.Hold(t, messagesRecord, facts)
}

// splitSelects covers every kind of partial result. W stands for a stream with a window.
var splitSelects = []string{
	"count(*) as a, sum(nbytes) as b, avg(nbytes) as c, sum(nbytes / 4.0) as d, avg(nbytes / 4.0) as e from W",
	"dport, min(nbytes) as a, max(nbytes) as b, min(saddr) as c, max(nbytes / 4.0) as d, max(source_time) as e, min(nbytes > 3) as f from W group by dport",
	"round(stddev(nbytes), 6) as a, round(variance(nbytes), 6) as b, round(stddev_pop(nbytes), 6) as c, round(var_pop(nbytes), 6) as d from W",
	"count(distinct saddr) as a, sum(distinct dport) as b, avg(distinct dport / 4.0) as c from W",
	"approx_count_distinct(saddr) as a, approx_count_distinct(sport) as b from W",
	"round(approx_quantile(nbytes, 0.5), 6) as a, approx_top_k(saddr, 2) as b, approx_top_k(dport, 2, nbytes) as c from W",
	"count(*) as a, min(nbytes) as b, sum(nbytes) as c from W where nbytes < 0",
	"distinct dport, proto from W order by dport",
	"sport, saddr from W order by nbytes desc, sport limit 3",
}

const windowStart = tuple.Time(1000 * time.Second)

func splitJob(tb testing.TB, selected string) *job {
	file := filepath.Join(tb.TempDir(), "job.cql")
	text := "create stream S as select " + strings.Replace(selected, " W", " Flows [range 1 second slide 1 second]", 1)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	j, err := loadJob(tb.Context(), Options{Partitions: 2, Job: []string{file}})
	if err != nil {
		tb.Fatal(err)
	}
	return j
}

// partialResults returns what a partition publishes for one window of rows.
func partialResults(t *testing.T, j *job, rows *tuple.Batch) []byte {
	e := must(openEngine(j, &link{log: slog.New(slog.DiscardHandler)}, cache.Options{}))
	defer e.close()
	e.prepare = func() error { return nil }
	for _, d := range []*delivery{
		{at: cursor{1, windowStart + 1}, site: "a", message: message{parts: []part{{standard.Flows.Name, 0, rows}}}},
		{at: cursor{2, windowStart.Add(time.Second)}},
	} {
		if err := e.step(d); err != nil {
			t.Fatal(err)
		}
	}
	return e.outbox.pack(messageBytes, mark{step: 2, row: math.MaxInt64}).encode()
}

// combine does what a collector does with a message from each partition.
func combine(q *splitQuery, messages ...message) (results string, err error) {
	c := newCombiner(q, len(messages), 0, func(rows *tuple.Batch) error {
		results += describeRows(rows)
		return nil
	})
	clock := tuple.Time(math.MaxUint64)
	for partition, m := range messages {
		for _, p := range m.parts {
			if p.name == q.label {
				c.hold(partition, cursor{}, p.rows)
			}
		}
		clock = min(clock, m.clock)
	}
	c.release(clock)
	return results, c.err
}

// Each line of the golden file holds a query, the partial results from two workers
// of a past release, and the combined result.
func TestReleasedPartialResults(t *testing.T) {
	lines := recorded(t, partialsRecord)
	for _, selected := range splitSelects {
		if runtime.GOARCH != "amd64" {
			break // Other architectures fuse multiplications with additions, which changes the last bits.
		}
		j := splitJob(t, selected)
		// The first partition has enough rows for approx_count_distinct to send a sketch.
		lines = append(lines, []string{selected, toText(partialResults(t, j, flowRows(0, 1100))), toText(partialResults(t, j, flowRows(1090, 20)))})
	}
	var facts []string
	for _, line := range lines {
		results, err := combine(splitJob(t, line[0]).splits[0], must(decodeMessage(fromText(line[1]))), must(decodeMessage(fromText(line[2]))))
		if err != nil || results == "" {
			t.Errorf("%s gave %q, %v", line[0], results, err)
		}
		facts = append(facts, strings.Join(line[:3], "\t")+"\t"+results)
	}
	compat.Hold(t, partialsRecord, facts)
}
