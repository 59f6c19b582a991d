package afpacket

import (
	"net"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

func TestARingHolds8MiB(t *testing.T) {
	const size, fit = 65_200, 8 << 20 / 65_200
	host := testnet.NewHost(t)
	conn := host.ListenUDP(9)
	overflow := func() (drops [2]int64) {
		var r *Ring
		var err error
		host.Do(func() {
			r, err = Open(links.Link{Interface: net.Interface{Index: 1}, Hardware: unix.ARPHRD_LOOPBACK}, nil, Selection{})
		})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		payload := make([]byte, size)
		for i, count := range []int{fit, 1} {
			for range count {
				if _, err := conn.WriteToUDP(payload, &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 9}); err != nil {
					t.Fatal(err)
				}
			}
			if drops[i], err = r.Drops(); err != nil {
				t.Fatal(err)
			}
		}
		return drops
	}
	// The kernel's timer may hand over a block that is not full, which spoils an attempt.
	var drops [2]int64
	for range 50 {
		if drops = overflow(); drops == [2]int64{0, 1} {
			return
		}
	}
	t.Errorf("%d of %d packets were dropped, and %d of one more", drops[0], fit, drops[1])
}
