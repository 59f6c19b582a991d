package populators_test

import (
	"context"
	"encoding/binary"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/populators"
)

// exportV5 returns a NetFlow v5 datagram with one record of 2 packets and 100 bytes, from 10.0.0.1 to port 443 of 10.0.0.2.
func exportV5(sequence uint32, proto byte, sport uint16) []byte {
	datagram := make([]byte, 24+48)
	datagram[1], datagram[3] = 5, 1
	binary.BigEndian.PutUint32(datagram[16:], sequence)
	record := datagram[24:]
	copy(record, []byte{10, 0, 0, 1, 10, 0, 0, 2})
	record[19], record[23], record[38] = 2, 100, proto
	binary.BigEndian.PutUint32(record[32:], uint32(sport)<<16|443)
	return datagram
}

func TestCollectorSumsEachSecond(t *testing.T) {
	sink, exporter := newTape(t), netip.MustParseAddrPort("192.0.2.1:9")
	c := populators.NewCollector(sink)
	for i, step := range []struct {
		after time.Duration
		proto byte
	}{{0, 6}, {time.Millisecond, 1}, {999 * time.Millisecond, 6}, {time.Second, 6}, {0, 6}} {
		if err := c.Datagram(noon.Add(step.after), exporter, exportV5(uint32(i), step.proto, 7)); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.Flush(); err != nil {
		t.Fatal(err)
	}
	expectLines(t, "Flows", sink.rows("Flows", "time proto saddr sport daddr dport npkts nbytes"),
		"12:00:00.999999999 6 10.0.0.1 7 10.0.0.2 443 4 200",
		"12:00:00.999999999 1 10.0.0.1 0 10.0.0.2 0 2 100",
		"12:00:01.999999999 6 10.0.0.1 7 10.0.0.2 443 4 200")
	expectLines(t, "warnings", c.Warnings())
}

func TestCollectorWritesEarlyInAFlood(t *testing.T) {
	sink := newTape(t)
	c := populators.NewCollector(sink)
	for i := range 20_000 {
		if err := c.Datagram(noon, netip.AddrPort{}, exportV5(uint32(i), 17, uint16(i))); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.Flush(); err != nil {
		t.Fatal(err)
	}
	expectLines(t, "calls", sink.calls, "advance 12:00:00", "Flows 8192", "Flows 8192", "Flows 3616")
	expectLines(t, "totals", sink.sums("Flows", "proto", "npkts nbytes"), "17 40000 2000000")
}

func TestCollectNetFlow(t *testing.T) {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, datagram := range [][]byte{exportV5(0, 6, 7), []byte("hello"), exportV5(5, 6, 7)} {
		if _, err := conn.WriteTo(datagram, conn.LocalAddr()); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var log strings.Builder
	sink := newTape(t)
	if err := populators.CollectNetFlow(ctx, sink, conn, populators.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}); err != nil {
		t.Fatal(err)
	}
	expectLines(t, "totals", sink.sums("Flows", "saddr", "npkts nbytes"), "10.0.0.1 4 200")
	for _, want := range []string{"not NetFlow v5, v9 or IPFIX: 1", "going by sequence numbers: 4"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &log)
		}
	}
}
