package afpacket

import (
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// The packages grant CAP_BPF and not CAP_PERFMON, and the verifier is stricter then.
func TestEveryVariantLoadsWithOnlyCapBPF(t *testing.T) { loadEveryVariant(t) }

func TestKernelEveryVariantLoadsWithOnlyCapBPF(t *testing.T) {
	testenv.Kernel(t)
	loadEveryVariant(t)
}

func loadEveryVariant(t *testing.T) {
	testnet.NewHost(t).WithOnlyBPF(func() {
		accumulator, err := NewAccumulator()
		if err != nil {
			t.Error(err)
			return
		}
		defer accumulator.Close()
		for bits := range 16 {
			v := variant{ethernet: bits&1 != 0, loopback: bits&2 != 0, names: bits&4 != 0, headers: bits&8 != 0}
			if _, err := accumulator.program(v); err != nil {
				t.Errorf("%+v: %v", v, err)
			}
		}
	})
}
