package stations

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/mdlayher/wifi"
)

func TestTracker(t *testing.T) {
	// phone has sent and received so many frames each way, of 100 bytes, and a tenth as many were sent again.
	phone := func(accessPoint, connected int, frames uint32) []*wifi.StationInfo {
		return []*wifi.StationInfo{{
			InterfaceIndex: accessPoint, HardwareAddr: net.HardwareAddr{2, 0, 0, 0, 0, 1}, Connected: time.Duration(connected) * time.Second, Signal: -60,
			ReceivedPackets: int(frames), TransmittedPackets: int(frames), TransmitRetries: int(frames / 10),
			ReceivedBytes: int(100 * frames), TransmittedBytes: int(100 * frames),
		}}
	}
	const idle, ten, nearWrap = "[{02:00:00:00:00:01 -60 0 0 0}]", "[{02:00:00:00:00:01 -60 1 21 2000}]", 1 << 32 / 100
	var tracker Tracker
	for _, step := range []struct {
		name     string
		second   int64
		stations []*wifi.StationInfo
		want     string
	}{
		{"what came before the start does not count", 0, phone(1, 1, nearWrap), idle},
		{"the bytes wrap", 1, phone(1, 2, nearWrap+10), ten},
		{"idle", 30, phone(1, 31, nearWrap+10), "[]"},
		{"still there", 31, phone(1, 32, nearWrap+10), idle},
		{"associated again", 32, phone(1, 0, 10), ten},
		{"moved to another access point", 33, phone(2, 0, 10), ten},
		{"missing from one list", 34, nil, "[]"},
		{"and back, with counters that went on", 35, phone(2, 2, 20), ten},
		{"counters that the driver zeroed", 36, phone(2, 3, 10), ten},
		{"and that go on", 37, phone(2, 4, 20), ten},
		{"while no access point is known", 41, nil, "[]"},
		{"on one that was found seconds after the phone joined it", 42, phone(3, 4, 10), ten},
		{"gone", 43, nil, "[]"},
		{"back with a new association that is older than the last one was", 60, phone(3, 5, 10), ten},
		{"gone for long", 130, nil, "[]"},
		{"back with counters that were reported and forgotten", 131, phone(3, 76, 10), idle},
		{"on a driver that gives no age", 132, phone(4, 0, 10), ten},
		{"which is asked again late", 135, phone(4, 0, 20), ten},
	} {
		if got := fmt.Sprint(tracker.Update(time.Unix(step.second, 0), step.stations)); got != step.want {
			t.Errorf("%s: got %s, want %s", step.name, got, step.want)
		}
	}
}
