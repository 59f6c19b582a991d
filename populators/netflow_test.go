package populators_test

import (
	"context"
	"encoding/binary"
	"log/slog"
	"net"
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

// newExportRig takes the frames that it is sent to be exports.
func newExportRig(t *testing.T) *rig {
	r := newRig(t)
	r.traffic = populators.NewTraffic(r.tape, populators.Options{NetFlow: true})
	return r
}

func TestExportsAreSummedEachSecond(t *testing.T) {
	r := newExportRig(t)
	for i, step := range []struct {
		after time.Duration
		proto byte
	}{{0, 6}, {time.Millisecond, 1}, {999 * time.Millisecond, 6}, {time.Second, 6}, {0, 6}} {
		r.at(step.after).send(toWeb.UDP(exportV5(uint32(i), step.proto, 7), 0))
	}
	expectLines(t, "Flows", r.flush().rows("Flows", "time proto saddr sport daddr dport npkts nbytes"),
		"12:00:00.999999999 6 10.0.0.1 7 10.0.0.2 443 4 200",
		"12:00:00.999999999 1 10.0.0.1 0 10.0.0.2 0 2 100",
		"12:00:01.999999999 6 10.0.0.1 7 10.0.0.2 443 4 200")
	expectLines(t, "warnings", r.traffic.Stats().Warnings(), "packets that took the clock's time because they are older than it: 1")
}

func TestAFloodOfExportsIsWrittenEarly(t *testing.T) {
	r := newExportRig(t)
	for i := range 32_769 {
		r.send(toWeb.UDP(exportV5(uint32(i), 17, uint16(i)), 0))
	}
	expectLines(t, "calls", r.flush().calls, "advance 12:00:00", "Flows 32768", "Flows 1")
	expectLines(t, "totals", r.sums("Flows", "proto", "npkts nbytes"), "17 65538 3276900")
}

func TestWatchNetFlow(t *testing.T) {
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
	if err := populators.WatchNetFlow(ctx, sink, conn, populators.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}); err != nil {
		t.Fatal(err)
	}
	expectLines(t, "totals", sink.sums("Flows", "saddr", "npkts nbytes"), "10.0.0.1 4 200")
	for _, want := range []string{"not NetFlow v1, v5, v9 or IPFIX: 1", "going by sequence numbers: 4"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &log)
		}
	}
}
