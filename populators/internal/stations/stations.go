// Package stations follows the Wi-Fi stations that are associated with this machine's access
// points, through the counters that Linux keeps for each (nl80211). It needs no privilege.
// One goroutine at a time may use a [Tracker].
package stations

import (
	"math"
	"net"
	"time"

	"github.com/mdlayher/wifi"
)

// idleInterval is how often a station is reported while it sends and receives nothing.
const idleInterval = 30 * time.Second

// A Report is a station's traffic, in both directions, since the last report.
type Report struct {
	MAC     net.HardwareAddr
	Signal  int   // in dBm, or 0 if the driver gives none
	Retries int64 // frames that the access point sent again
	Frames  int64 // with the retries
	Bytes   int64
}

// A Tracker turns the counters of stations into reports. The zero Tracker is ready.
// It holds an entry for each station that the kernel lists, and for no other.
type Tracker struct {
	stations map[stationKey]station
	polled   time.Time
}

type stationKey struct {
	accessPoint int
	mac         string
}

type station struct {
	counters
	connected time.Duration
	reported  time.Time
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
func (t *Tracker) Update(now time.Time, infos []*wifi.StationInfo) (reports []Report) {
	stations := make(map[stationKey]station, len(infos))
	for _, info := range infos {
		key := stationKey{info.InterfaceIndex, string(info.HardwareAddr)}
		last, known := t.stations[key]
		current := station{countersOf(info), info.Connected, last.reported}
		growth := current.minus(last.counters)
		if wentBack := max(growth.rxFrames, growth.txFrames, growth.retries) > math.MaxInt32; !known || wentBack || current.connected < last.connected {
			// A new association counts from zero, unless it is older than the last poll.
			growth = counters{}
			if !t.polled.IsZero() && info.Connected <= now.Sub(t.polled)+time.Second {
				growth = current.counters
			}
		}
		if growth != (counters{}) || now.Sub(current.reported) >= idleInterval {
			reports, current.reported = append(reports, reportOf(info, growth)), now
		}
		stations[key] = current
	}
	t.stations, t.polled = stations, now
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
