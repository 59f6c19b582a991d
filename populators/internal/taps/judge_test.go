package taps

import (
	"net"
	"testing"

	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/populators/internal/decode"
)

func TestADownloadCountsOnceWhenItIsFloodedOrItsDeviceRoams(t *testing.T) {
	router, phone, download := decode.MAC{2, 1}, decode.MAC{2, 2}, decode.Key{Proto: decode.UDP, Version: 4, Dport: 9}
	ports := make([]Tap, 2)
	for i := range ports {
		ports[i] = Tap{Link: links.Link{Interface: net.Interface{Index: 1 + i}}, Router: []decode.MAC{router}}
	}
	j := NewJudge()
	j.Follow(ports)
	hearPhoneOn := func(port int) { j.Counts(&Sighting{Tap: &ports[port], From: phone, To: router}, 1) }
	expect := func(what string, port int, want bool) {
		t.Helper()
		if got := j.Counts(&Sighting{Tap: &ports[port], Outgoing: true, From: router, To: phone, Flow: &download}, 1); got != want {
			t.Errorf("%s counts: %v", what, got)
		}
	}
	hearPhoneOn(0)
	expect("the download", 0, true)
	expect("its flooded copy", 1, false)
	hearPhoneOn(1)
	expect("the download after roaming", 1, true)
}
