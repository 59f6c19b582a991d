package store

import "testing"

// Package cache tests the store on real files. These edges would need large ones.

func TestTheReserveIsAnEighthOfTheDiskUpTo32MiB(t *testing.T) {
	for disk, want := range map[int64]int64{256<<20 - 8: 32<<20 - 1, 256 << 20: 32 << 20, 256<<20 + 8: 32 << 20} {
		if got := reserveOf(disk); got != want {
			t.Errorf("of %d bytes it is %d, want %d", disk, got, want)
		}
	}
}

func TestADatabaseShrinksIfMostlyEmptyWithAtMost32MiB(t *testing.T) {
	for _, test := range []struct {
		held, unused int64
		want         bool
	}{
		{32 << 20, 1 << 30, true}, {32<<20 + 1, 1 << 30, false},
		{8 << 20, 8 << 20, true}, {8 << 20, 8<<20 - 4096, false},
	} {
		if shouldShrink(test.held+test.unused, test.unused, MaxVacuumBytes) != test.want {
			t.Errorf("want %+v", test)
		}
	}
}
