package memo

import (
	"fmt"
	"strings"
	"testing"
)

func TestMemoIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var m Memo[int]
	hot := new(int)
	m.Put(1, "hot", hot)
	for i := range 10 * maxEntries {
		m.Put(1, strings.Repeat(" ", i%1000)+fmt.Sprint(i), &i)
		if m.Get(1, "hot") != hot || len(m.young) > maxEntries || m.youngBytes > maxBytes {
			t.Fatalf("after %d: %d entries, %d bytes", i, len(m.young), m.youngBytes)
		}
	}
	m.Put(2, "new", hot)
	m.Put(1, "stale", hot)
	if m.Get(2, "hot") != nil || m.Get(2, "stale") != nil || m.Get(3, "new") != nil {
		t.Error("an entry outlived its version of the catalog")
	}
}

func TestMemoKeepsUpTo1024Entries(t *testing.T) {
	for entries, want := range map[int]bool{1024: true, 1025: false} {
		var m Memo[int]
		for i := range entries {
			m.Put(1, fmt.Sprint(i), &i)
		}
		if kept := m.Get(1, "0") != nil; kept != want {
			t.Errorf("of %d entries, the first is kept: %v", entries, kept)
		}
	}
}
