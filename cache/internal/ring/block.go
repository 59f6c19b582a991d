package ring

import "github.com/hwcache/hwcache/tuple"

// A Block is a run of rows that never changes.
type Block struct {
	Seq uint64 // the number of its first row
	Len int

	raw     *tuple.Batch // either this
	packed  *packed      // or this
	ceiling tuple.Time   // later times read as this one, since the clock stepped back to it
}

// End returns the number of the row after the block's last.
func (b Block) End() uint64 { return b.Seq + uint64(b.Len) }

// Time returns the time of one of the block's rows.
func (b Block) Time(row int) tuple.Time { return min(b.stamp(row), b.ceiling) }

// stamp returns the time that a row was inserted with.
func (b Block) stamp(row int) tuple.Time {
	if b.raw != nil {
		return b.raw.Time(row)
	}
	return tuple.Time(b.packed.times.at(row))
}

// Pack returns the block in its compact form.
func (b Block) Pack() Block {
	if b.raw != nil {
		b.raw, b.packed = nil, pack(b.raw)
	}
	return b
}

// Rows returns the block's rows from up to to: in place if it can, or else in
// scratch, which must be empty. A column that is false in wanted may be left
// unfilled; nil wants them all.
func (b Block) Rows(from, to int, wanted []bool, scratch *tuple.Batch) *tuple.Batch {
	rewound := b.stamp(to-1) > b.ceiling
	if b.raw != nil && !rewound {
		return b.raw.Slice(from, to)
	}
	b.Pack().packed.unpack(from, to, wanted, scratch)
	if rewound {
		for row := range scratch.Len() {
			scratch.SetTime(row, min(scratch.Time(row), b.ceiling))
		}
	}
	return scratch
}
