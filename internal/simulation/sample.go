package simulation

import (
	"io"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"

	"github.com/hwcache/hwcache/internal/craft"
	"github.com/hwcache/hwcache/tuple"
)

// Sample returns the options of the capture that the examples use: two minutes of one evening.
func Sample() Options {
	return Options{Seed: 1, Start: tuple.TimeOf(time.Date(2026, 1, 5, 19, 0, 0, 0, time.UTC)), Length: 2 * time.Minute}
}

// Write saves traffic, which must have a length, as a pcapng file.
func Write(w io.Writer, options Options) error {
	file, err := pcapgo.NewNgWriterInterface(w, pcapgo.NgInterface{Name: "br-lan", LinkType: layers.LinkTypeEthernet}, pcapgo.NgWriterOptions{})
	if err != nil {
		return err
	}
	monitor, err := file.AddInterface(pcapgo.NgInterface{Name: "mon0", LinkType: layers.LinkTypeIEEE80211Radio})
	if err != nil {
		return err
	}
	for p := range Packets(options) {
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
