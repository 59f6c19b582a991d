package cache

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/synopsis"
	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// shedSuffix ends the name of a report, which is the stream that tells what another has shed.
const shedSuffix = "_shed"

// A shedder takes a stream's rows while it is overloaded, if its policy is not to wait. The commit lock guards it.
type shedder struct {
	policy   ast.Overload
	report   *table // nil under DROP
	weightAt int    // the place of the weight among the columns of a sample

	count  int64     // the rows since the last report
	sample []sampled // a uniform sample of those, if the report has rows like the stream's
}

type sampled struct {
	number int64 // among the rows since the last report
	values []tuple.Value
}

// newShedder returns nil for a stream whose writers wait. The caller holds the control lock.
func (c *Cache) newShedder(t *table, policy ast.Overload) (*shedder, error) {
	var columns []tuple.Column
	switch policy {
	case ast.KeepCounts:
		columns = []tuple.Column{{Name: "shed", Type: tuple.Int}}
	case ast.KeepSample, ast.KeepHistogram, ast.KeepWavelet:
		columns = sampleColumns(t.columns.Load())
	case ast.DropRows:
		return &shedder{policy: policy}, nil
	default:
		return nil, nil
	}
	definition := tuple.Table{Name: t.Name + shedSuffix, Schema: tuple.NewSchema(columns...)}
	if err := checkDefinition(definition); err != nil {
		return nil, err
	}
	report, err := c.findOrAddReport(definition)
	if err != nil {
		return nil, err
	}
	return &shedder{policy: policy, report: report, weightAt: t.columns.Load().originalLen()}, nil
}

// sampleColumns returns those of a stream's sample. The ones that were added follow the weight, so that the sample can gain them too.
func sampleColumns(stream *columnSet) []tuple.Column {
	return slices.Insert(stream.schema.Columns(), stream.originalLen(), tuple.Column{Name: "weight", Type: tuple.Real})
}

// findOrAddReport returns a report. A sample has the columns of its stream, which may have changed since the
// report was stored. So an outdated one is made anew, if it has had no rows or readers since the start.
func (c *Cache) findOrAddReport(definition tuple.Table) (*table, error) {
	if err := c.catchUpColumns(definition); err != nil {
		return nil, err
	}
	var options ast.Options
	if old := c.catalog.inUse(definition.Name); old != nil && isOutdatedSample(old, definition) && c.userOf(old) == "" {
		c.mu.Lock()
		empty := old.inserted() == 0
		if empty {
			c.catalog.remove(old)
		}
		c.mu.Unlock()
		if empty {
			options = old.options
			c.archives.stop(old)
		}
	}
	report, _, err := c.findOrAdd(definition, nil, options)
	if err != nil && c.catalog.inUse(definition.Name) != nil {
		return nil, fmt.Errorf("%w; drop it first", err)
	} else if err != nil {
		return nil, err
	}
	return report, c.configure(report, options)
}

func isOutdatedSample(have *table, want tuple.Table) bool {
	last := func(s *tuple.Schema) tuple.Column { return s.Column(s.Len() - 1) }
	return have.producer == nil && !have.Persistent && have.Schema().Len() > 1 &&
		last(have.Schema()) == last(want.Schema) && !slices.Equal(have.Schema().Columns(), want.Schema.Columns())
}

// add counts the rows from up to to, and samples them if the policy says so.
func (s *shedder) add(rows *tuple.Batch, from, to int) {
	size := int64(shedSynopsisRows)
	switch s.policy {
	case ast.DropRows, ast.KeepCounts:
		s.count += int64(to - from)
		return
	case ast.KeepSample:
		size = shedSampleRows
	}
	for row := from; row < to; row++ {
		s.count++
		if s.count <= size {
			s.sample = append(s.sample, sampled{s.count, rows.Values(row, nil)})
		} else if i := rand.Int64N(s.count); i < size {
			s.sample[i] = sampled{s.count, rows.Values(row, s.sample[i].values[:0])}
		}
	}
}

// summary returns the report's rows.
func (s *shedder) summary() (report [][]tuple.Value) {
	smallsort.Sort(s.sample, func(a, b sampled) int { return cmp.Compare(a.number, b.number) })
	rows := make([][]tuple.Value, len(s.sample))
	for i, row := range s.sample {
		rows[i] = row.values
		for column := len(rows[i]) + 1; column < s.report.Schema().Len(); column++ { // The row is from before these were added.
			rows[i] = append(rows[i], s.report.Schema().Column(column).Default)
		}
	}
	var buckets []synopsis.Bucket
	switch s.policy {
	case ast.KeepCounts:
		return [][]tuple.Value{{tuple.IntValue(s.count)}}
	case ast.KeepHistogram:
		buckets = synopsis.Histogram(rows, shedSampleRows)
	case ast.KeepWavelet:
		buckets = synopsis.Wavelet(rows, shedSampleRows)
	default:
		for _, row := range rows {
			buckets = append(buckets, synopsis.Bucket{Values: row, Rows: 1})
		}
	}
	for _, b := range buckets {
		report = append(report, slices.Insert(b.Values, s.weightAt, tuple.RealValue(float64(b.Rows)*float64(s.count)/float64(len(rows)))))
	}
	return report
}

// reportShed writes to the report what the stream has shed since the last call, and
// returns the count of those rows. The caller holds the commit lock.
func (t *table) reportShed() int64 {
	s := t.shedder
	if s == nil || s.count == 0 {
		return 0
	}
	count, report := s.count, s.summary()
	s.count, s.sample = 0, nil
	if s.report == nil {
		return count
	}
	rows := tuple.NewBatch(s.report.Schema())
	for _, values := range report {
		if err := rows.Append(0, values...); err != nil {
			panic(err) // newShedder made the schema to fit.
		}
	}
	s.report.commitNow(rows)
	return count
}

// A shedLog counts the rows that streams have shed since the last warning. The commit lock guards it.
type shedLog struct {
	counts   map[*table]int64
	throttle schedule.Throttle
}

func (l *shedLog) add(t *table, count int64) {
	if count == 0 {
		return
	}
	if l.counts == nil {
		l.counts = map[*table]int64{}
	}
	l.counts[t] += count
}

// flush logs the counts now and then, and packs the reports. The caller holds no lock.
func (l *shedLog) flush(c *catalog) {
	c.mu.Lock()
	counts := l.counts
	if counts == nil || !l.throttle.Allow(c.scheduler.Read().Now) {
		c.mu.Unlock()
		return
	}
	l.counts = nil
	c.mu.Unlock()
	for t, count := range counts {
		c.log.Warn("an overloaded stream shed rows", "table", t.Name, "rows", count)
		if report := c.inUse(t.Name + shedSuffix); report != nil {
			report.pack()
		}
	}
}
