package statement

import (
	"fmt"
	"strings"
	"testing"
)

// A gibibyte of rows is too much to gather in a test, so this calls the check itself.
func TestNoOptionLetsAStatementGatherMoreThanAGibibyte(t *testing.T) {
	for size, want := range map[int64]string{1 << 30: "<nil>", 1<<30 + 1: "1073741825 bytes, and the limit is 1073741824"} {
		if err := checkGatheredBytes(size, 1<<40); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}
