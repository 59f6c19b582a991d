package tables

import (
	"hash/maphash"
	"net/netip"

	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/flowsums"
	"github.com/hwcache/hwcache/tuple"
)

// CountPacket adds a datagram to Flows. It returns the flow's sums for this second, valid until the next call.
func (s *Set) CountPacket(f *decode.Frame) *flowsums.Flow {
	flow := s.sums.Find(&f.Key)
	if s.sums.Len() > maxFlows {
		s.Flush()
		flow = s.sums.Find(&f.Key)
	}
	flow.Packets++
	flow.Bytes += int64(f.Length)
	return flow
}

// CountFlow adds to Flows what an exporter or the kernel has counted.
func (s *Set) CountFlow(proto uint8, src, dst netip.AddrPort, packets, bytes int64) {
	key := decode.KeyOf(proto, src, dst)
	s.CountKey(&key, packets, bytes)
}

// CountKey is like [Set.CountFlow], for a flow that has its key already.
func (s *Set) CountKey(key *decode.Key, packets, bytes int64) {
	flow := s.sums.Find(key)
	if s.sums.Len() > maxFlows {
		s.Flush()
		flow = s.sums.Find(key)
	}
	flow.Packets = min(flow.Packets, maxCount-packets) + packets
	flow.Bytes = min(flow.Bytes, maxCount-bytes) + bytes
}

func (s *Set) flushFlows() {
	flows := s.sums.Flows()
	flows = flows[:min(len(flows), maxFlows)] // one more has not been counted yet
	b, t := &s.flows, s.lastInstant()
	b.Extend(len(flows))
	for row := range flows {
		flow := &flows[row]
		b.SetTime(row, t)
		b.setFlow(row, &flow.Key)
		b.setInts(row, flowColumns, flow.Packets, flow.Bytes)
	}
	s.sums.Reset()
	s.write(b)
}

// A station sums up the frames of one 802.11 transmitter.
type station struct {
	mac                     decode.MAC
	retries, frames, bytes  int64
	signalSum, signalFrames int64
}

// Link adds a frame that has a transmitter to Links.
func (s *Set) Link(radio *decode.Radio) {
	i, known := s.stationOf[radio.Transmitter]
	if !known {
		if len(s.stations) == maxBatchRows {
			s.flushLinks()
		}
		i = len(s.stations)
		s.stationOf[radio.Transmitter], s.stations = i, append(s.stations, station{mac: radio.Transmitter})
	}
	station := &s.stations[i]
	station.frames++
	station.bytes += int64(radio.Length)
	if radio.Retry {
		station.retries++
	}
	if radio.HasSignal {
		station.signalSum += int64(radio.Signal)
		station.signalFrames++
	}
}

func (s *Set) flushLinks() {
	b := &s.links
	b.Extend(len(s.stations))
	for row, station := range s.stations {
		b.SetTime(row, s.lastInstant())
		b.setMAC(row, 0, station.mac)
		b.Set(row, 1, tuple.RealValue(float64(station.signalSum)/float64(max(station.signalFrames, 1))))
		b.setInts(row, 2, station.retries, station.frames, station.bytes)
	}
	s.stations = s.stations[:0]
	clear(s.stationOf)
	s.write(b)
}

// A urlKey finds the row that probably has a request's text.
type urlKey struct {
	flow      decode.Key
	host, uri uint64 // hashes
}

var urlSeed = maphash.MakeSeed()

// URL adds a request, or the name in a hello, to Urls.
func (s *Set) URL(flow decode.Key, host, uri []byte) {
	const hostColumn, uriColumn, countColumn = flowColumns, flowColumns + 1, flowColumns + 2
	b, key := &s.urls, urlKey{flow, maphash.Bytes(urlSeed, host), maphash.Bytes(urlSeed, uri)}
	row, known := s.rowOfURL[key]
	if !known || b.Text(row, hostColumn) != string(host) || b.Text(row, uriColumn) != string(uri) {
		if b.full() {
			s.flushURLs()
		}
		row = b.Extend(1)
		s.rowOfURL[key] = row
		b.SetTime(row, s.lastInstant())
		b.setFlow(row, &flow)
		b.SetText(row, hostColumn, unsafeString(host))
		b.SetText(row, uriColumn, unsafeString(uri))
	}
	b.SetInt(row, countColumn, b.Int(row, countColumn)+1)
}

func (s *Set) flushURLs() {
	clear(s.rowOfURL)
	s.write(&s.urls)
}

// Answer adds an address from a response to Dns.
func (s *Set) Answer(flow decode.Key, name []byte, address netip.Addr, ttl uint32) {
	b := &s.dns
	row := s.newRow(b)
	b.setAddress(row, 0, flow.Dst, flow.Version)
	b.SetText(row, 1, unsafeString(name))
	b.setIP(row, 2, address)
	b.SetInt(row, 3, int64(ttl))
}
