// Package tables turns decoded frames, and counts made elsewhere, into rows of the
// standard tables. A [Set] has one batch for each, and writes them all when a second ends.
package tables

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"strconv"
	"unsafe"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/flowsums"
	"github.com/hwcache/hwcache/populators/internal/recent"
	"github.com/hwcache/hwcache/tuple"
)

// A Sink takes rows, which it must not keep. Advance tells it that all rows before a time have come.
type Sink interface {
	Insert(table string, rows *tuple.Batch) error
	Advance(t tuple.Time) error
}

// A Set gathers rows, for one goroutine at a time.
type Set struct {
	Now       tuple.Time // the clock; while it is 0, rows have no time
	SecondEnd tuple.Time // the start of the next second; Now may be moved up to just before it
	Err       error      // the first failure; later rows are dropped

	sink                                                               Sink
	leases, neighbours, mdns, dns, packets, starts, flows, links, urls batch

	sums      *flowsums.Table
	stations  []station
	stationOf map[decode.MAC]int
	rowOfURL  map[urlKey]int
	clients   *recent.Table[decode.MAC, client]
	owners    *recent.Table[netip.Addr, owner]
	starting  *recent.Table[decode.Key, flowStart]
}

// NewSet returns an empty set whose clock has no time yet.
func NewSet(sink Sink) *Set {
	s := &Set{
		sink:       sink,
		leases:     newBatch(standard.Leases),
		neighbours: newBatch(standard.Neighbours),
		mdns:       newBatch(standard.MdnsNames),
		dns:        newBatch(standard.Dns),
		packets:    newBatch(standard.Packets),
		starts:     newBatch(standard.FlowStarts),
		flows:      newBatch(standard.Flows),
		links:      newBatch(standard.Links),
		urls:       newBatch(standard.Urls),
		sums:       flowsums.New(),
		stationOf:  map[decode.MAC]int{},
		rowOfURL:   map[urlKey]int{},
		clients:    recent.New[decode.MAC, client](maxClients, nil),
		owners:     recent.New[netip.Addr, owner](maxNeighbours, nil),
	}
	s.starting = recent.New(maxStarts, s.endStart)
	return s
}

// Flush writes every row. Those that say who has an address go before those that count its traffic.
func (s *Set) Flush() {
	for _, b := range [...]*batch{&s.leases, &s.neighbours, &s.mdns, &s.dns, &s.packets, &s.starts} {
		s.write(b)
	}
	s.flushFlows()
	s.flushLinks()
	s.flushURLs()
}

// Fail records an error, unless it is nil or there has been one.
func (s *Set) Fail(err error) {
	if s.Err == nil {
		s.Err = err
	}
}

func (s *Set) write(b *batch) {
	if b.Len() == 0 {
		return
	}
	if s.Err == nil {
		s.Err = s.sink.Insert(b.table, b.Batch)
	}
	b.Reset()
	b.generation++
}

// newRow adds a row that carries the clock's time, after writing the batch if it is full.
func (s *Set) newRow(b *batch) (row int) {
	if b.full() {
		s.write(b)
	}
	row = b.Extend(1)
	b.SetTime(row, s.Now)
	return row
}

// A batch is the unwritten rows of one table.
type batch struct {
	*tuple.Batch
	table string

	// Rows repeat a few addresses, so each is formatted once a batch and then shared.
	addressTexts []addressText
	generation   uint32 // of the batch, counted from 1
}

type addressText struct {
	address    decode.Address
	handle     uint64
	generation uint32
	version    uint8
}

func newBatch(table tuple.Table) batch {
	return batch{Batch: tuple.NewBatch(table.Schema), table: table.Name, generation: 1}
}

func (b *batch) full() bool { return b.Len() >= maxBatchRows || b.Size() >= maxBatchBytes }

// flowColumns is how many columns setFlow fills.
const flowColumns = 5

// setFlow fills proto, saddr, sport, daddr and dport, which open every table that has them.
func (b *batch) setFlow(row int, flow *decode.Key) {
	b.SetInt(row, 0, int64(flow.Proto))
	b.setAddress(row, 1, flow.Src, flow.Version)
	b.SetInt(row, 2, int64(flow.Sport))
	b.setAddress(row, 3, flow.Dst, flow.Version)
	b.SetInt(row, 4, int64(flow.Dport))
}

func (b *batch) setAddress(row, column int, address decode.Address, version uint8) {
	const slotBits = 10
	if b.addressTexts == nil {
		b.addressTexts = make([]addressText, 1<<slotBits)
	}
	slot := &b.addressTexts[(address.High^address.Low)*0x9e3779b97f4a7c15>>(64-slotBits)]
	if slot.generation == b.generation && slot.address == address && slot.version == version {
		b.SetBits(row, column, slot.handle)
		return
	}
	if version == 4 {
		var buffer [16]byte
		b.SetText(row, column, unsafeString(formatIPv4(&buffer, uint32(address.Low))))
	} else {
		b.setIP(row, column, address.IP(version))
	}
	*slot = addressText{address, b.Bits(row, column), b.generation, version}
}

// octets holds the digits of each number and a dot, the first in the lowest byte.
var octets = func() (all [256]uint32) {
	for n := range all {
		all[n] = binary.LittleEndian.Uint32([]byte(strconv.Itoa(n) + ".\x00\x00"))
	}
	return all
}()

// formatIPv4 writes an address as netip does, without a branch for each digit.
func formatIPv4(buffer *[16]byte, address uint32) []byte {
	n := 0
	for shift := 24; shift >= 0; shift -= 8 {
		text := octets[byte(address>>shift)]
		binary.LittleEndian.PutUint32(buffer[n:], text)
		n += (bits.Len32(text) + 7) / 8
	}
	return buffer[:n-1]
}

func (b *batch) setIP(row, column int, ip netip.Addr) {
	var text [len("ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")]byte
	b.SetText(row, column, unsafeString(ip.AppendTo(text[:0])))
}

func (b *batch) setMAC(row, column int, mac decode.MAC) {
	const digits = "0123456789abcdef"
	var text [3 * len(mac)]byte
	for i, octet := range mac {
		text[3*i], text[3*i+1], text[3*i+2] = ':', digits[octet>>4], digits[octet&0x0f]
	}
	b.SetText(row, column, unsafeString(text[1:]))
}

// setInts fills a run of columns.
func (b *batch) setInts(row, column int, values ...int64) {
	for i, value := range values {
		b.SetInt(row, column+i, value)
	}
}

// unsafeString returns text as a string that must not be kept.
func unsafeString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
