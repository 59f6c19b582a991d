package tables

import (
	"math/rand/v2"
	"testing"

	"github.com/hwcache/hwcache/populators/internal/decode"
)

func TestSpellIPv4AgreesWithNetip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := range uint32(10_000) {
		address := random.Uint32()
		if n < 256 {
			address = n * 0x01010101
		}
		if got, want := string(formatIPv4(new([16]byte), address)), (decode.Address{Low: uint64(address)}).IP(4).String(); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
