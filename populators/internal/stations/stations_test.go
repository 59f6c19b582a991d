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
		{"and back, with its old counters", 35, phone(2, 9, 5000), idle},
		{"counters that the driver zeroed", 36, phone(2, 10, 10), "[]"},
		{"and that go on", 37, phone(2, 11, 20), ten},
	} {
		if got := fmt.Sprint(tracker.Update(time.Unix(step.second, 0), step.stations)); got != step.want {
			t.Errorf("%s: got %s, want %s", step.name, got, step.want)
		}
	}
}
