package statement

import (
	"fmt"
	"strings"
	"testing"
)

func TestMemoIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var m memo[int]
	hot := new(int)
	m.put(1, "hot", hot)
	for i := range 10 * maxMemoEntries {
		m.put(1, strings.Repeat(" ", i%1000)+fmt.Sprint(i), &i)
		if m.get(1, "hot") != hot || len(m.young) > maxMemoEntries || m.youngBytes > maxMemoBytes {
			t.Fatalf("after %d: %d entries, %d bytes", i, len(m.young), m.youngBytes)
		}
	}
	m.put(2, "new", hot)
	m.put(1, "stale", hot)
	if m.get(2, "hot") != nil || m.get(2, "stale") != nil || m.get(3, "new") != nil {
		t.Error("an entry outlived its version of the catalog")
	}
}

func TestMemoKeepsUpTo1024Entries(t *testing.T) {
	for entries, want := range map[int]bool{1024: true, 1025: false} {
		var m memo[int]
		for i := range entries {
			m.put(1, fmt.Sprint(i), &i)
		}
		if kept := m.get(1, "0") != nil; kept != want {
			t.Errorf("of %d entries, the first is kept: %v", entries, kept)
		}
	}
}
