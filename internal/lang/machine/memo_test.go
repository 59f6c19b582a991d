package machine_test

import (
	"fmt"
	"testing"

	"github.com/hwcache/hwcache/vm"
)

// Every map would like to remember its answer for each of many codes.
func TestMemosAreChargedAndBounded(t *testing.T) {
	const maxBytes, keys = 1 << 20, 500
	held := func(coded bool) int64 {
		rows := batch("Mixed")
		for i := range keys {
			if row := rows.Extend(1); coded {
				rows.SetBits(row, 2, rows.AddWord(fmt.Sprint(i)))
			} else {
				rows.SetText(row, 2, fmt.Sprint(i))
			}
		}
		m, _ := start(t, `subscribe e to Mixed; map a = Map(int), b = Map(int), c = Map(int), d = Map(int); int n;
			behavior { if (hasEntry(a, e.s) || hasEntry(b, e.s) || hasEntry(c, e.s) || hasEntry(d, e.s)) n += 1; }`, vm.Options{MaxBytes: maxBytes})
		for range 20 {
			if err := runAll(m, rows); err != nil {
				t.Fatal(err)
			}
		}
		return m.Bytes()
	}
	if memos := held(true) - held(false); memos <= 0 || memos > maxBytes/64 {
		t.Errorf("the memos are charged %d bytes, of a cap of %d", memos, maxBytes)
	}
}
