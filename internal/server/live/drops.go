package live

import (
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/household/firewall"
	"github.com/hwcache/hwcache/tuple"
)

// A dropCorrector makes Flows say what crossed the line under a throttle. An upload that
// the throttle drops has been counted and never crossed it; a download has crossed it uncounted.
type dropCorrector struct {
	read      func() []firewall.Drop // may be nil
	uploads   map[dropKey]*credit
	downloads []firewall.Drop
}

type dropKey struct {
	proto    int64
	src, dst string
}

// A credit is dropped upload that has yet to be deducted. The firewall's counts run ahead of the rows, so some is carried over.
type credit struct {
	packets, bytes int64
	age            int // in seconds since it last grew
}

// creditSeconds is how long a credit waits for its flow's rows. The tracker never counts some of what is dropped.
const creditSeconds = 3

// The columns of Flows.
const protoColumn, srcColumn, dstColumn, packetsColumn, bytesColumn = 0, 1, 3, 5, 6

func (c *dropCorrector) collect() {
	if c.read == nil {
		return
	}
	for _, drop := range c.read() {
		if !drop.Upload {
			c.downloads = append(c.downloads, drop)
			continue
		}
		key := dropKey{int64(drop.Proto), drop.Src.String(), drop.Dst.String()}
		if c.uploads == nil {
			c.uploads = map[dropKey]*credit{}
		}
		if c.uploads[key] == nil {
			c.uploads[key] = new(credit)
		}
		owed := c.uploads[key]
		*owed = credit{packets: owed.packets + drop.Packets, bytes: owed.bytes + drop.Bytes}
	}
}

// deductUploads changes rows of Flows.
func (c *dropCorrector) deductUploads(rows *tuple.Batch) {
	c.collect()
	for row := 0; len(c.uploads) > 0 && row < rows.Len(); row++ {
		owed := c.uploads[dropKey{rows.Int(row, protoColumn), rows.Text(row, srcColumn), rows.Text(row, dstColumn)}]
		if owed == nil {
			continue
		}
		for column, left := range map[int]*int64{packetsColumn: &owed.packets, bytesColumn: &owed.bytes} {
			deducted := min(*left, rows.Int(row, column))
			rows.SetInt(row, column, rows.Int(row, column)-deducted)
			*left -= deducted
		}
	}
}

// endSecond returns rows of Flows for the downloads that were dropped, or nil. They have no ports.
func (c *dropCorrector) endSecond(at tuple.Time) *tuple.Batch {
	c.collect()
	for key, owed := range c.uploads {
		owed.age++
		if owed.age > creditSeconds {
			delete(c.uploads, key)
		}
	}
	if len(c.downloads) == 0 {
		return nil
	}
	rows := tuple.NewBatch(standard.Flows.Schema)
	for _, drop := range c.downloads {
		row := rows.Extend(1)
		rows.SetTime(row, at)
		rows.SetInt(row, protoColumn, int64(drop.Proto))
		rows.SetText(row, srcColumn, drop.Src.String())
		rows.SetText(row, dstColumn, drop.Dst.String())
		rows.SetInt(row, packetsColumn, drop.Packets)
		rows.SetInt(row, bytesColumn, drop.Bytes)
	}
	c.downloads = nil
	return rows
}
