package bench

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// A Report prints results. CSV and JSON Lines have a row for each, and a table is laid out for reading.
type Report struct {
	out    io.Writer
	format output.Format
	rows   *output.Writer
	rates  map[string]float64 // of the workloads, by name
	begun  bool
}

// NewReport returns a report that has printed nothing.
func NewReport(out io.Writer, format output.Format) *Report {
	return &Report{out: out, format: format, rows: output.NewWriter(out, format), rates: map[string]float64{}}
}

var resultSchema = tuple.NewSchema(
	tuple.Column{Name: "measurement", Type: tuple.String}, tuple.Column{Name: "case", Type: tuple.String},
	tuple.Column{Name: "axis", Type: tuple.String, Nullable: true}, tuple.Column{Name: "at", Type: tuple.Int, Nullable: true},
	tuple.Column{Name: "value", Type: tuple.Real}, tuple.Column{Name: "unit", Type: tuple.String},
)

// Add prints the results of a measurement.
func (r *Report) Add(m Measurement, results []Result) error {
	isWorkload := len(results) == 1 && results[0].Case == m.Name
	if isWorkload {
		r.rates[m.Name] = results[0].Value
	}
	if r.format != output.Table {
		return r.addRows(m, results)
	}
	var text string
	if isWorkload {
		text = fmt.Sprintf("%-10s %13s %-10s %s\n", m.Name, figure(results[0].Value), results[0].Unit, m.Title)
	} else {
		text = fmt.Sprintf("%s (%s)\n%s", m.Title, results[0].Unit, grid(m.Axis, results))
		if r.begun {
			text = "\n" + text
		}
	}
	r.begun = true
	_, err := io.WriteString(r.out, text)
	return err
}

func (r *Report) addRows(m Measurement, results []Result) error {
	rows, text := tuple.NewBatch(resultSchema), tuple.StringValue
	for _, result := range results {
		var axis, at tuple.Value
		if m.Axis != "" {
			axis, at = text(m.Axis), tuple.IntValue(result.At)
		}
		if err := rows.Append(0, text(m.Name), text(result.Case), axis, at, tuple.RealValue(rounded(result.Value)), text(result.Unit)); err != nil {
			return err
		}
	}
	_ = r.rows.Rows(rows) // the writer keeps its error for Flush
	return r.rows.Flush()
}

// grid lays out results with a line for each point on the axis and a column for
// each case. With no axis, it lists the cases in two columns.
func grid(axis string, results []Result) string {
	var text strings.Builder
	if axis == "" {
		half := (len(results) + 1) / 2
		for line := range half {
			for i := line; i < len(results); i += half {
				fmt.Fprintf(&text, "  %-22s%8.1f", results[i].Case, results[i].Value)
			}
			text.WriteByte('\n')
		}
		return text.String()
	}
	cases := 1 + slices.IndexFunc(append(slices.Clone(results[1:]), results[0]), func(r Result) bool { return r.Case == results[0].Case })
	cell := func(heading, value string) { fmt.Fprintf(&text, "  %*s", max(len(heading), 10), value) }
	cell(axis, axis)
	for _, result := range results[:cases] {
		cell(result.Case, result.Case)
	}
	for line := range slices.Chunk(results, cases) {
		text.WriteByte('\n')
		cell(axis, grouped(line[0].At))
		for _, result := range line {
			cell(result.Case, figure(result.Value))
		}
	}
	return text.String() + "\n"
}

// Verdict says in plain words what traffic the machine can keep up with. It is
// empty if no relevant workload was measured.
func (r *Report) Verdict() string {
	const packetBytes = 750 // about the mean of the replayed ones
	var rates []string
	if packets := r.rates["replay"]; packets > 0 {
		rates = append(rates, fmt.Sprintf("%s packets a second (%s Mbit/s in packets of %d bytes)", figure(packets), figure(packets*packetBytes*8/1e6), packetBytes))
	}
	if flows := r.rates["allowance"]; flows > 0 {
		rates = append(rates, figure(flows)+" flow records a second through an automaton")
	}
	if len(rates) == 0 {
		return ""
	}
	return "This machine can keep up with about " + strings.Join(rates, ",\nor ") +
		".\nThat takes all of its time: leave room for capturing and forwarding the packets."
}

// rounded keeps three significant digits, since runs vary by more than that.
func rounded(f float64) float64 {
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'e', 2, 64), 64)
	return f
}

func figure(f float64) string {
	f = rounded(f)
	if f < 100 {
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return grouped(int64(f))
}

func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
