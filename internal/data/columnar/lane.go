package columnar

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A lane is numbers that lie a fixed distance apart, as a column's do in a batch.
//
// Every cell that is inserted passes through its two loops. They take four numbers at a
// time with no bounds checks, which halves their cost.
type lane struct {
	first unsafe.Pointer
	step  int // in bytes
	count int
}

// newLane returns the first of cells, which must not be empty, and every stride-th after it.
func newLane(cells []uint64, stride int) lane {
	return lane{unsafe.Pointer(&cells[0]), 8 * stride, (len(cells) + stride - 1) / stride}
}

func newNarrow(numbers []uint64) narrow { return newLane(numbers, 1).narrow() }

func (l lane) at(i int) int64 { return *(*int64)(unsafe.Add(l.first, i*l.step)) }

// four returns the number that lies some bytes after the first, and the next three.
func four(first unsafe.Pointer, offset, step int) (a, b, c, d int64) {
	p := unsafe.Add(first, offset)
	q := unsafe.Add(p, 2*step)
	return *(*int64)(p), *(*int64)(unsafe.Add(p, step)), *(*int64)(q), *(*int64)(unsafe.Add(q, step))
}

func (l lane) narrow() narrow { return l.narrowWithin(l.bounds()) }

// bounds returns the least and the greatest of the numbers.
func (l lane) bounds() (low, high int64) {
	low, high = l.at(0), l.at(0)
	// Starting with both ends serves numbers that only rise, such as times.
	whole := (l.count - 1) &^ 3
	for i := whole; i < l.count; i++ {
		low, high = min(low, l.at(i)), max(high, l.at(i))
	}
	span := uint64(high - low)
	for offset, end := 0, whole*l.step; offset < end; offset += 4 * l.step {
		// Branches that the processor soon predicts are faster than a chain of conditional moves.
		a, b, c, d := four(l.first, offset, l.step)
		if uint64(a-low) > span || uint64(b-low) > span || uint64(c-low) > span || uint64(d-low) > span {
			low, high = min(low, a, b, c, d), max(high, a, b, c, d)
			span = uint64(high - low)
		}
	}
	return low, high
}

func (l lane) narrowWithin(low, high int64) narrow {
	width := (bits.Len64(uint64(high-low)) + 7) / 8
	n := narrow{data: zeros[:], base: uint64(low), high: uint64(high), mask: 1<<(8*width) - 1, width: width, count: l.count}
	if width > 0 {
		n.data = make([]byte, l.count*width+padding)
		l.store(unsafe.Pointer(&n.data[0]), low, width)
	}
	return n
}

// store writes each number's distance from base in width bytes, and up to 7 zeros after the last.
func (l lane) store(to unsafe.Pointer, base int64, width int) {
	put := func(to unsafe.Pointer, n int64) { binary.LittleEndian.PutUint64((*[8]byte)(to)[:], uint64(n-base)) }
	whole := l.count &^ 3
	for offset, end := 0, whole*l.step; offset < end; offset += 4 * l.step {
		a, b, c, d := four(l.first, offset, l.step)
		half := unsafe.Add(to, 2*width)
		put(to, a)
		put(unsafe.Add(to, width), b)
		put(half, c)
		put(unsafe.Add(half, width), d)
		to = unsafe.Add(half, 2*width)
	}
	for i := whole; i < l.count; i, to = i+1, unsafe.Add(to, width) {
		put(to, l.at(i))
	}
}
