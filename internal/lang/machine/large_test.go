//go:build !race

package machine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/vm"
)

// 64 MiB take too long under the race detector.
func TestLimitOfAPrint(t *testing.T) {
	for tail, want := range map[string]string{"": "<nil>", "x": "this text needs at least 67108865 bytes, and the limit is 67108864"} {
		m, _ := start(t, `subscribe e to Nums; string s = 'x';
			behavior { while (length(s) < 1048576) s = String(s, s); print(String(`+strings.Repeat("s, ", 64)+"'"+tail+"')); }", vm.Options{MaxBytes: 100 * megabyte})
		if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("64 MiB and %q: got %.200v", tail, err)
		}
	}
}
