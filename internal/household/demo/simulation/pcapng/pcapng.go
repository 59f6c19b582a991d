// Package pcapng saves simulated traffic as a capture file. It is apart from the
// simulation so that the hwcache binary, which has the demo, does not link gopacket.
package pcapng

import (
	"io"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
)

// Write saves traffic, which must have a length, as a pcapng file.
func Write(w io.Writer, options simulation.Options) error {
	file, err := pcapgo.NewNgWriterInterface(w, pcapgo.NgInterface{Name: "br-lan", LinkType: layers.LinkTypeEthernet}, pcapgo.NgWriterOptions{})
	if err != nil {
		return err
	}
	monitor, err := file.AddInterface(pcapgo.NgInterface{Name: "mon0", LinkType: layers.LinkTypeIEEE80211Radio})
	if err != nil {
		return err
	}
	for p := range simulation.Packets(options) {
		info := gopacket.CaptureInfo{Timestamp: p.Time.UTC(), CaptureLength: len(p.Data), Length: p.Length}
		if p.LinkType == craft.LinkRadioTap {
			info.InterfaceIndex = monitor
		}
		if err := file.WritePacket(info, p.Data); err != nil {
			return err
		}
	}
	return file.Flush()
}
