// Package stations follows the Wi-Fi stations that are associated with this machine's access
// points, through the counters that Linux keeps for each (nl80211). It needs no privilege.
// One goroutine at a time may use a [Tracker].
package stations

import (
	"maps"
	"math"
	"net"
	"time"

	"github.com/mdlayher/wifi"
)

const (
	// idleInterval is how often a station is reported while it sends and receives nothing.
	idleInterval = 30 * time.Second

	// forgetAfter is how long a station's counters are kept once it is no longer listed.
	forgetAfter = time.Minute

	// ageResolution is how exactly the kernel gives the age of an association.
	ageResolution = time.Second
)

// A Report is a station's traffic, in both directions, since the last report.
type Report struct {
	MAC     net.HardwareAddr
	Signal  int   // in dBm, or 0 if the driver gives none
	Retries int64 // frames that the access point sent again
	Frames  int64 // with the retries
	Bytes   int64
}

// A Tracker turns the counters of stations into reports. The zero Tracker is ready.
// It holds an entry for each station that the kernel has listed in the last minute.
type Tracker struct {
	stations map[stationKey]station
	started  time.Time
}

type stationKey struct {
	accessPoint int
	mac         string
}

type station struct {
	counters
	connected time.Duration
	listed    time.Time
	reported  time.Time
}

// continues reports whether the station's counters go on from those of an earlier listing, or have started again.
func (s station) continues(earlier station) bool {
	growth := s.minus(earlier.counters)
	wentBack := max(growth.rxFrames, growth.txFrames, growth.retries) > math.MaxInt32
	joinedSince := s.connected > 0 && s.connected+ageResolution < s.listed.Sub(earlier.listed) // Some drivers give no age.
	return !wentBack && !joinedSince && s.connected >= earlier.connected
}

// counters are cut to 32 bits, which is all that some drivers and processors keep. Their differences are right across a wrap.
type counters struct{ rxFrames, txFrames, rxBytes, txBytes, retries uint32 }

func countersOf(info *wifi.StationInfo) counters {
	return counters{
		uint32(info.ReceivedPackets), uint32(info.TransmittedPackets), uint32(info.ReceivedBytes), uint32(info.TransmittedBytes), uint32(info.TransmitRetries),
	}
}

func (c counters) minus(d counters) counters {
	return counters{c.rxFrames - d.rxFrames, c.txFrames - d.txFrames, c.rxBytes - d.rxBytes, c.txBytes - d.txBytes, c.retries - d.retries}
}

// Update takes all the stations that are associated now, and returns the reports that are due.
// A station may be listed late, as on an access point that has only just been found, and loses nothing by that.
func (t *Tracker) Update(now time.Time, infos []*wifi.StationInfo) (reports []Report) {
	first := t.stations == nil
	if first {
		t.stations, t.started = map[stationKey]station{}, now
	}
	for _, info := range infos {
		key := stationKey{info.InterfaceIndex, string(info.HardwareAddr)}
		last, known := t.stations[key]
		current := station{countersOf(info), info.Connected, now, last.reported}
		var growth counters
		switch {
		case known && current.continues(last):
			growth = current.minus(last.counters)
		case known:
			growth = current.counters // a new association, or a driver that has zeroed its counters
		case !first && current.connected <= min(now.Sub(t.started)+ageResolution, forgetAfter):
			growth = current.counters // none of it is from before the start, or was reported and forgotten
		}
		if growth != (counters{}) || now.Sub(current.reported) >= idleInterval {
			reports, current.reported = append(reports, reportOf(info, growth)), now
		}
		t.stations[key] = current
	}
	maps.DeleteFunc(t.stations, func(_ stationKey, s station) bool { return now.Sub(s.listed) > forgetAfter })
	return reports
}

func reportOf(info *wifi.StationInfo, growth counters) Report {
	signal := info.SignalAverage
	if signal == 0 {
		signal = info.Signal
	}
	return Report{
		MAC: info.HardwareAddr, Signal: signal, Retries: int64(growth.retries),
		Frames: int64(growth.rxFrames) + int64(growth.txFrames) + int64(growth.retries),
		Bytes:  int64(growth.rxBytes) + int64(growth.txBytes),
	}
}
