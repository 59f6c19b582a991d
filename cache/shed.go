package cache

import (
	"math/rand/v2"

	"github.com/hwcache/hwcache/tuple"
)

// shedSuffix ends the name of the stream that tells what another has shed.
const shedSuffix = "_shed"

// A shedder takes the rows of a stream that does not block, while a subscriber lags. Cache.mu guards it.
type shedder struct {
	policy overloadPolicy
	report *table // nil under DROP

	count  int64           // rows since the last report
	sample [][]tuple.Value // a uniform sample of them
}

// newShedder returns nil for a stream that blocks. It needs c.control.
func (c *Cache) newShedder(t *table, policy overloadPolicy) (*shedder, error) {
	var columns []tuple.Column
	switch policy {
	case overloadKeepCounts:
		columns = []tuple.Column{{Name: "shed", Type: tuple.Int}}
	case overloadKeepSample:
		columns = append(t.Schema.Columns(), tuple.Column{Name: "weight", Type: tuple.Real})
	case overloadDrop:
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
	return &shedder{policy: policy, report: report}, nil
}

// offer commits rows, unless the stream is overloaded and sheds them. It needs c.mu.
func (c *Cache) offer(t *table, src *tuple.Batch, from, to int, w *write) {
	s := t.shedder
	if s == nil || t.laggards == 0 || c.options.Replay {
		c.commit(t, src, from, to, w)
		return
	}
	t.shed += int64(to - from)
	if s.policy != overloadKeepSample {
		s.count += int64(to - from)
		return
	}
	for row := from; row < to; row++ {
		if s.count++; len(s.sample) < shedSampleRows {
			s.sample = append(s.sample, src.Values(row, nil))
		} else if i := rand.Int64N(s.count); i < shedSampleRows {
			s.sample[i] = src.Values(row, s.sample[i][:0])
		}
	}
}

// flushShed reports what t has shed since the last call, and returns the count. It needs c.mu.
func (c *Cache) flushShed(t *table) int64 {
	s := t.shedder
	if s == nil || s.count == 0 {
		return 0
	}
	count, report := s.count, s.sample
	s.count, s.sample = 0, nil
	if s.report == nil {
		return count
	}
	for i := range report {
		report[i] = append(report[i], tuple.RealValue(float64(count)/float64(len(report))))
	}
	if s.policy == overloadKeepCounts {
		report = [][]tuple.Value{{tuple.IntValue(count)}}
	}
	rows := tuple.NewBatch(s.report.Schema)
	for _, values := range report {
		if err := rows.Append(0, values...); err != nil {
			panic(err) // newShedder made the schema to fit
		}
	}
	c.commit(s.report, rows, 0, rows.Len(), &write{stamps: c.clockStamps(rows.Len()), overwrites: true})
	return count
}

// reportShedding is the ticker's part, once a second. It needs c.mu.
func (c *Cache) reportShedding() {
	for _, t := range c.tables {
		if count := c.flushShed(t); count > 0 {
			c.shedding[t] += count
		}
	}
}

// warnOfShedding logs what streams have shed, and packs their reports.
func (c *Cache) warnOfShedding(limit *throttle) {
	c.mu.Lock()
	shedding := c.shedding
	if len(shedding) == 0 || !limit.allow(c.readClock(0).Now) {
		c.mu.Unlock()
		return
	}
	c.shedding = map[*table]int64{}
	c.mu.Unlock()
	for t, count := range shedding {
		c.log.Warn("an overloaded stream shed rows", "table", t.Name, "rows", count)
		if report, err := c.lookup(t.Name + shedSuffix); err == nil {
			c.pack(report)
		}
	}
}
