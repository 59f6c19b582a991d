package populators_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
	"github.com/hwcache/hwcache/populators"
)

func TestWithoutRadiosStationsAreAwaitedQuietly(t *testing.T) {
	t.Parallel()
	s := startSource(t, testnet.NewHost(t), populators.WatchStations)
	s.await("the next second", func() bool { return len(s.calls) >= 2 })
	s.stop()
	if len(s.tables) != 0 || s.log.Len() != 0 {
		t.Errorf("calls %q, and the log:\n%s", s.calls, &s.log)
	}
}

func TestKernelStationsFillLinks(t *testing.T) {
	testenv.Kernel(t)
	router, phone, r := testnet.NewHost(t), testnet.NewHost(t), newRig(t)
	s := startSource(t, router, func(ctx context.Context, sink populators.Sink, options populators.Options) (err error) {
		router.DoUnprivileged(func() { err = populators.WatchStations(ctx, sink, options) })
		return err
	})

	// The radios, and nl80211 itself, come after the source has started.
	testnet.AddRadios(t, router, phone)
	const phoneMAC = "02:00:00:00:00:aa"
	phone.IP("link set wlan1 address "+phoneMAC, "address add 192.168.77.10/24 dev wlan1")

	// The second time round, the access point is a new interface, and the phone's counters start again.
	const datagrams, size = 100, 1000
	for range 2 {
		router.Run("iw", "dev", "wlan0", "interface", "add", "ap0", "type", "__ap")
		router.IP("address add 192.168.77.1/24 dev ap0")
		hostapd := router.StartAccessPoint("ap0")
		s.await("a fresh tape", func() bool { clear(s.tables); return true })
		supplicant := phone.JoinWiFi("wlan1")
		s.await("the phone's first row", func() bool { return len(s.rows("Links", "macaddr")) > 0 })

		exchangeDatagrams(t, phone, router, datagrams, size)
		var frames, bytes int64
		s.await("the traffic", func() bool {
			_, err := fmt.Sscanf(s.sums("Links", "macaddr", "npkts nbytes")[0], phoneMAC+" %d %d", &frames, &bytes)
			r.must(err)
			return bytes >= 2*datagrams*size
		})
		// Headers add some 60 bytes to a datagram, and there are a few frames of management, ARP and IPv6.
		if frames < 2*datagrams || frames > 2*datagrams+60 || bytes > 2*datagrams*(size+100) {
			t.Errorf("%d frames and %d bytes", frames, bytes)
		}
		s.await("the signal", func() bool { return strings.HasPrefix(s.rows("Links", "rssi")[0], "-") })

		_, _ = supplicant.Stop(), hostapd.Stop() // they exit by a signal
		router.Run("iw", "dev", "ap0", "del")
	}
	s.stop()
	if s.log.Len() != 0 {
		t.Errorf("logged:\n%s", &s.log)
	}
}

// exchangeDatagrams sends datagrams to the router at 192.168.77.1, which sends each back.
func exchangeDatagrams(t *testing.T, client, router *testnet.Host, count, size int) {
	t.Helper()
	r, echo, buffer := newRig(t), router.ListenUDP(7), make([]byte, size)
	defer echo.Close()
	conn, err := client.DialContext(t.Context(), "udp", "192.168.77.1:7")
	r.must(err)
	defer conn.Close()
	deadline := time.Now().Add(time.Minute)
	r.must(errors.Join(conn.SetDeadline(deadline), echo.SetDeadline(deadline)))
	for range count {
		_, err := conn.Write(buffer)
		r.must(err)
		_, from, err := echo.ReadFrom(buffer)
		r.must(err)
		_, err = echo.WriteTo(buffer, from)
		r.must(err)
		_, err = conn.Read(buffer)
		r.must(err)
	}
}
