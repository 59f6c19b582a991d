package replay

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
	"go.uber.org/goleak"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/tuple"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var numbered = tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int})

// TestMergeEqualsAStableSort merges random sources that are split into random batches.
func TestMergeEqualsAStableSort(t *testing.T) {
	type event struct {
		time tuple.Time
		n    int64
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var want, got []event
		var sources []*source
		for range 1 + random.IntN(4) {
			var chunks []chunk
			at := tuple.Time(1)
			for range random.IntN(5) {
				rows := tuple.NewBatch(numbered)
				for row := range 1 + random.IntN(6) {
					at += tuple.Time(random.IntN(3))
					rows.SetTime(rows.Extend(1), at)
					rows.SetInt(row, 0, int64(len(want)))
					want = append(want, event{at, int64(len(want))})
				}
				chunks = append(chunks, chunk{{rows: rowfile.Rows{Batch: rows}}})
			}
			sources = append(sources, &source{
				decode: func(_ context.Context, send func(chunk) error) (err error) {
					for _, c := range chunks {
						err = errors.Join(err, send(c))
					}
					return err
				},
				insert: func(p part) error {
					for row := range p.rows.Len() {
						got = append(got, event{p.rows.Time(row), p.rows.Int(row, 0)})
					}
					return nil
				},
				ended: func(err error) error { return err },
			})
		}
		slices.SortStableFunc(want, func(a, b event) int { return cmp.Compare(a.time, b.time) })
		if err := merge(t.Context(), sources, func() error { return nil }); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v\nwant %v", got, err, want)
		}
	}
}

func TestRowsOfAPipeWaitHalfASecond(t *testing.T) {
	const limit = 500 * time.Millisecond
	for beforeChunk, want := range map[time.Duration]int{limit - 1: 2, limit + 1: 1} {
		synctest.Test(t, func(t *testing.T) {
			pipe, feed := io.Pipe()
			defer feed.Close()
			write := func(text string) { _, _ = io.WriteString(feed, text) } // A failed write shows up as missing rows.
			var r *rowfile.Reader
			for _, text := range []string{"n\n1\n", "3\n"} { // The first batch is also delayed while the reader looks for a header.
				start := time.Now()
				go write(text)
				late := time.AfterFunc(beforeChunk, func() { write("2\n") })
				if r == nil {
					var err error
					if r, err = rowfile.NewReader("f", pipe, new(run).rowOptions()); err == nil {
						err = r.Bind(tuple.Table{Schema: numbered})
					}
					if err != nil {
						t.Fatal(err)
					}
				}
				rows, err := r.Next()
				late.Stop()
				if err != nil {
					t.Fatal(err)
				}
				if waited := time.Since(start); rows.Len() != want || waited != limit {
					t.Errorf("%q and a pause of %v gave %d rows after %v, want %d", text, beforeChunk, rows.Len(), waited, want)
				}
			}
		})
	}
}

// captureOf returns a capture with one UDP packet of 28 bytes at each of the given milliseconds past ten o'clock.
func captureOf(t *testing.T, port layers.UDPPort, millis ...int64) string {
	var file bytes.Buffer
	w, packet := pcapgo.NewWriter(&file), gopacket.NewSerializeBuffer()
	err := errors.Join(w.WriteFileHeader(100, layers.LinkTypeRaw), gopacket.SerializeLayers(packet, gopacket.SerializeOptions{FixLengths: true},
		&layers.IPv4{Version: 4, Protocol: layers.IPProtocolUDP, SrcIP: net.IP{192, 0, 2, 1}, DstIP: net.IP{192, 0, 2, 2}},
		&layers.UDP{SrcPort: 4000, DstPort: port}))
	for _, ms := range millis {
		size := len(packet.Bytes())
		info := gopacket.CaptureInfo{Timestamp: time.UnixMilli(1767607200000 + ms), CaptureLength: size, Length: size}
		err = errors.Join(err, w.WritePacket(info, packet.Bytes()))
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestCaptures(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"a.pcap":     captureOf(t, 7, 100, 700, 2100),
		"b=c.pcap":   captureOf(t, 9, 400),
		"cut.pcap":   captureOf(t, 7, 100, 700)[:80],
		"marks.csv":  "tstamp,n\n1767607200.5,1\n1767607201.5,2\n",
		"order.gapl": "subscribe p to Packets; subscribe f to Flows; subscribe m to Marks; behavior { send(currentTopic()); }",
		"own.cql":    "create table Flows (nbytes real, note varchar(9) default 'x', daddr varchar(46))",
		"legacy.cql": "create table Flows (p integer, s varchar(16), sp integer, d varchar(16), dp integer, n integer, b integer)",
		"other.cql":  "create table Flows (colour varchar(9))",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ steps, query, results, message string }{
		{steps: "order.gapl a.pcap Marks=marks.csv b=c.pcap", results: `order,00.1Z,Packets order,00.4Z,Packets order,00.5Z,Marks order,00.7Z,Packets
			order,00.999999999Z,Flows order,00.999999999Z,Flows order,01.5Z,Marks order,02.1Z,Packets order,02.999999999Z,Flows`},
		{steps: "a.pcap", query: "select count(*) as n from\n packets", results: "n 3"},
		{steps: "own.cql b=c.pcap", query: "select * from Flows", results: "timestamp,nbytes,note,daddr 00.999999999Z,28.0,x,192.0.2.2"},
		{steps: "legacy.cql b=c.pcap", query: "select dp, b from Flows", results: "dp,b 9,28"},
		{steps: "other.cql a.pcap", query: "select colour from Flows", results: "colour", message: "and no colour): 2\n"},
		{steps: "cut.pcap", query: "select npkts from Flows", results: "npkts 1", message: "the packets before it were read\n"},
	} {
		r, err := Open(t.Context(), strings.Fields(c.steps))
		if err != nil {
			t.Fatal(err)
		}
		var results, messages strings.Builder
		err = r.Run(t.Context(), Options{Queries: []string{c.query}, Results: &results, Format: output.CSV, Messages: &messages})
		if read, total := r.Progress(); read != total || total == 0 {
			t.Errorf("%s: read %d bytes of %d", c.steps, read, total)
		}
		r.Close()
		got := strings.Fields(strings.ReplaceAll(results.String(), "2026-01-05T10:00:", ""))
		if err != nil || !slices.Equal(got, strings.Fields(c.results)) ||
			!strings.HasSuffix(messages.String(), c.message) || c.message == "" && messages.Len() > 0 {
			t.Errorf("%s: got %v, %s, %q", c.steps, err, got, &messages)
		}
	}
}
