package columnar

import "golang.org/x/sys/cpu"

// The functions here do with AVX2 as much of a job as they can, and return how much that was. Plain Go does the rest.

// dropVectors clears the rows whose distances from the base are from first to last or, if inside is false, the others.
// Every word of the mask must stand for 64 rows. It returns how many words it has done.
func dropVectors(n *narrow, from int, first, last uint64, inside bool, mask Mask) int {
	if !cpu.X86.HasAVX2 || len(mask) == 0 {
		return 0
	}
	data, flip := n.vectorData(from, 64*len(mask)), -uint32(oneIf(inside))
	switch n.width {
	case 1:
		keepBytes(mask, data, uint32(first), uint32(last-first), flip)
	case 2:
		keepPairs(mask, data, uint32(first), uint32(last-first), flip)
	default:
		keepWide(mask, data, first, last-first, flip, n.width, &widenings[n.width])
	}
	return len(mask)
}

// keepCodeVectors clears the rows whose codes are false in passes. It is otherwise like dropVectors.
func keepCodeVectors(n *narrow, from int, passes []bool, mask Mask) int {
	if !cpu.X86.HasAVX2 || n.width != 1 || len(mask) == 0 {
		return 0
	}
	var set [32]byte
	for code, passed := range passes {
		set[code/8] |= byte(oneIf(passed)) << (code % 8)
	}
	keepMembers(mask, n.vectorData(from, 64*len(mask)), &set)
	return len(mask)
}

// decodeVectors is [narrow.decode]. It returns how many numbers it has done.
func decodeVectors(n *narrow, from int, into []uint64) int {
	count := len(into) &^ 3
	if !cpu.X86.HasAVX2 || count == 0 {
		return 0
	}
	decodeWide(into[:count], n.vectorData(from, count), n.base, n.width, &widenings[n.width])
	return count
}

// vectorData returns the start of some numbers. It panics unless they and the padding are there, since assembly checks no bounds.
func (n *narrow) vectorData(from, count int) *byte {
	return &n.data[from*n.width : (from+count)*n.width+padding : len(n.data)][0]
}

// A shuffle tells VPSHUFB which of 16 bytes to put in each place.
type shuffle [16]byte

// widenings spread two numbers of each width into lanes of 8 bytes.
var widenings = func() (byWidth [9]shuffle) {
	const zero = 0x80
	for width := range byWidth {
		for i := range byWidth[width] {
			byWidth[width][i] = zero
			if i%8 < width {
				byWidth[width][i] = byte(i/8*width + i%8)
			}
		}
	}
	return byWidth
}()

// These clear the bit of each number x unless x-first <= extent. If flip is all ones, they clear the others.

//go:noescape
func keepBytes(mask []uint64, data *byte, first, extent, flip uint32)

//go:noescape
func keepPairs(mask []uint64, data *byte, first, extent, flip uint32)

//go:noescape
func keepWide(mask []uint64, data *byte, first, extent uint64, flip uint32, width int, widening *shuffle)

// keepMembers clears the bit of each byte whose bit is not in set.
//
//go:noescape
func keepMembers(mask []uint64, data *byte, set *[32]byte)

//go:noescape
func decodeWide(into []uint64, data *byte, base uint64, width int, widening *shuffle)
