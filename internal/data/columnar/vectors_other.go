//go:build !amd64

package columnar

func dropVectors(*narrow, int, uint64, uint64, bool, Mask) int { return 0 }
func keepCodeVectors(*narrow, int, []bool, Mask) int           { return 0 }
func decodeVectors(*narrow, int, []uint64) int                 { return 0 }
