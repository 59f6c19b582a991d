package kernel

import (
	"os/exec"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestKernelGuestHasWhatTestsNeed(t *testing.T) {
	testenv.Kernel(t)
	testenv.Root(t)
	for _, command := range [][]string{
		{"modprobe", "--dry-run", "--all", "nft_flow_offload", "8021q", "wireguard", "mac80211_hwsim"},
		{testenv.Binary(t), "version"},
	} {
		if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Errorf("%q: %v\n%s", command, err, output)
		}
	}
}
