package populators_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// noon is when made-up traffic starts.
var noon = tuple.TimeOf(time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC))

// A tape is a sink that keeps every row, and checks the promises that populators make about time.
type tape struct {
	tb        testing.TB
	wanted    []string
	tables    map[string]*tuple.Batch
	calls     []string
	watermark tuple.Time
}

func newTape(tb testing.TB, wanted ...string) *tape {
	return &tape{tb: tb, wanted: wanted, tables: map[string]*tuple.Batch{}}
}

func (s *tape) Insert(table string, rows *tuple.Batch) error {
	if s.tables[table] == nil {
		s.tables[table] = tuple.NewBatch(rows.Schema())
	}
	kept, earliest := s.tables[table], s.watermark
	if kept.Len() > 0 {
		earliest = max(earliest, kept.Time(kept.Len()-1))
	}
	for row := range rows.Len() {
		if rows.Time(row) < earliest {
			s.tb.Errorf("a row of %s at %s comes after %s", table, rows.Time(row), earliest)
		}
		earliest = rows.Time(row)
	}
	s.calls = append(s.calls, fmt.Sprint(table, " ", rows.Len()))
	return kept.AppendRows(rows, 0, rows.Len())
}

func (s *tape) Advance(t tuple.Time) error {
	s.watermark = t
	s.calls = append(s.calls, "advance "+t.UTC().Format(time.TimeOnly))
	return nil
}

func (s *tape) Wants(table string) bool { return slices.Contains(s.wanted, table) }

// each calls visit with the named cells of each row of a table. The name "time" gives the row's time.
func (s *tape) each(table, columns string, visit func([]tuple.Value)) {
	rows := s.tables[table]
	for row := 0; rows != nil && row < rows.Len(); row++ {
		var values []tuple.Value
		for name := range strings.FieldsSeq(columns) {
			if column, ok := rows.Schema().Index(name); ok {
				values = append(values, rows.Value(row, column))
			} else if name == "time" {
				values = append(values, tuple.StringValue(rows.Time(row).UTC().Format("15:04:05.999999999")))
			} else {
				s.tb.Fatalf("%s has no column %s", table, name)
			}
		}
		visit(values)
	}
}

// rows returns the named columns of a table, as one line for each row.
func (s *tape) rows(table, columns string) (lines []string) {
	s.each(table, columns, func(values []tuple.Value) { lines = append(lines, joined(values)) })
	return lines
}

// sums groups a table by some columns and sums others, and returns the lines sorted.
func (s *tape) sums(table, keys, counts string) (lines []string) {
	n, totals := len(strings.Fields(keys)), map[string][]tuple.Value{}
	s.each(table, keys+" "+counts, func(values []tuple.Value) {
		key := joined(values[:n])
		if total, ok := totals[key]; ok {
			for i := n; i < len(values); i++ {
				values[i] = tuple.IntValue(total[i].Int() + values[i].Int())
			}
		}
		totals[key] = values
	})
	for _, total := range totals {
		lines = append(lines, joined(total))
	}
	slices.Sort(lines)
	return lines
}

func joined[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, " ")
}

func expectLines(tb testing.TB, what string, got []string, want ...string) {
	tb.Helper()
	if !slices.Equal(got, want) {
		tb.Errorf("%s:\n got %.2000q\nwant %.2000q", what, strings.Join(got, " | "), strings.Join(want, " | "))
	}
}

// replayFiles replays captures that are in memory.
func replayFiles(tb testing.TB, sink populators.Sink, options populators.Options, files ...[]byte) (populators.Stats, error) {
	tb.Helper()
	var captures []*populators.Capture
	for _, file := range files {
		capture, err := populators.OpenCapture(bytes.NewReader(file))
		if err != nil {
			tb.Fatal(err)
		}
		captures = append(captures, capture)
	}
	return populators.Replay(tb.Context(), sink, captures, options)
}
