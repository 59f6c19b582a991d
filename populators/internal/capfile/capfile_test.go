package capfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

// A writer spells the parts of files in one byte order.
type writer struct{ binary.AppendByteOrder }

var little, big = writer{binary.LittleEndian}, writer{binary.BigEndian}

func (w writer) words(words ...uint32) (b []byte) {
	for _, word := range words {
		b = w.AppendUint32(b, word)
	}
	return b
}

func (w writer) halves(a, b uint16) []byte { return w.AppendUint16(w.AppendUint16(nil, a), b) }

func pad(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }

func (w writer) block(kind uint32, parts ...[]byte) []byte {
	body := pad(slices.Concat(parts...))
	return slices.Concat(w.words(kind, uint32(len(body)+12)), body, w.words(uint32(len(body)+12)))
}

func (w writer) section() []byte {
	return w.block(magicSection, w.words(byteOrderMagic), w.halves(1, 0), make([]byte, 8))
}

func (w writer) link(link uint16, snap uint32, options ...[]byte) []byte {
	return w.block(blockInterface, w.halves(link, 0), w.words(snap), slices.Concat(options...))
}

func (w writer) option(code uint16, value ...byte) []byte {
	return pad(append(w.halves(code, uint16(len(value))), value...))
}

func (w writer) packet(id uint32, ticks uint64, data string) []byte {
	return w.block(blockEnhanced, w.words(id, uint32(ticks>>32), uint32(ticks), uint32(len(data)), 60), []byte(data))
}

func (w writer) pcap(magic, link uint32, record ...uint32) []byte {
	return slices.Concat(w.words(magic), w.halves(2, 4), w.words(0, 0, 65535, link), w.words(record...), []byte("abc"))
}

var mixed = slices.Concat(
	little.section(), little.link(1, 2), little.link(276, 0, little.option(2, 'e', 't', 'h'), little.option(optionResolution, 9)),
	little.packet(1, 1500, "a"), little.block(0xbad, make([]byte, 30)), little.packet(0, 1500, "bb"),
	little.block(blockSimple, little.words(5), []byte("cc")),
	big.section(), big.link(113, 0, big.option(optionOffset, big.AppendUint64(nil, 10)...)),
	big.block(blockObsolete, big.halves(0, 9), big.words(0, 7, 1, 1), []byte("d")))

const mixedPackets = "1500 276 a 60, 1500000 1 bb 60, 0 1 cc 5, 10000007000 113 d 1, "

func gzipped(file []byte) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write(file) // a buffer takes everything
	z.Close()
	return b.Bytes()
}

// read describes a file's packets and how it ends.
func read(source io.Reader) (packets string, err error) { return readAhead(source, false) }

func readAhead(source io.Reader, ahead bool) (packets string, err error) {
	r, err := Open(source)
	if err == nil && ahead {
		defer r.ReadAhead(context.Background())()
	}
	for err == nil {
		var p Packet
		if err = r.Next(&p); err == nil {
			packets += fmt.Sprintf("%d %d %s %d, ", p.Time, p.LinkType, p.Data, p.Length)
		}
	}
	return packets, err
}

func TestFormats(t *testing.T) {
	long := strings.Repeat("x", chunkBytes+chunkBytes/2)
	for name, test := range map[string]struct {
		file []byte
		want string
	}{
		"microseconds":       {little.pcap(magicMicro, 276, 2, 5, 3, 60), "2000005000 276 abc 60, EOF"},
		"nanoseconds":        {big.pcap(magicNano, 0x24000001, 2, 5, 3, 0), "2000000005 1 abc 3, EOF"},
		"modified":           {big.pcap(magicModified, 1, 2, 5, 3, 3, 0, 0), "2000005000 1 abc 3, EOF"},
		"the last time":      {little.pcap(magicNano, 1, 1<<32-1, 999_999_999, 3, 3), "4294967295999999999 1 abc 3, EOF"},
		"impossible time":    {little.pcap(magicMicro, 1, 2, 2e6, 3, 3), "0 1 abc 3, EOF"},
		"sections and links": {mixed, mixedPackets + "EOF"},
		"long blocks": {slices.Concat(big.section(), big.link(1, 0), big.block(4, []byte(long)), big.packet(0, 0, long)),
			fmt.Sprintf("0 1 %s %d, EOF", long, len(long))},
		"no interface": {append(big.section(), big.packet(0, 0, "a")...),
			"the capture is damaged at byte 28: a packet is from interface 0, and the section describes 0"},
		"lengths that differ": {slices.Concat(big.section(), big.words(blockInterface, 20, 0, 0, 24)),
			"the capture is damaged at byte 28: a block starts with the length 20 and ends with 24"},
		"zeros at the end": {append(big.section(), make([]byte, 40)...), "the capture is damaged at byte 28: a block of 0 bytes"},
	} {
		for _, file := range [][]byte{test.file, gzipped(test.file)} {
			for _, source := range []io.Reader{bytes.NewReader(file), iotest.OneByteReader(bytes.NewReader(file))} {
				if packets, err := read(source); fmt.Sprint(packets, err) != test.want {
					t.Errorf("%s: got %.200q and %v", name, packets, err)
				}
			}
		}
	}
}

func TestReadAheadChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	file := append(big.section(), big.link(1, 0)...)
	var want strings.Builder
	for i := range 60 {
		data := strings.Repeat(fmt.Sprint(i), 60+random.IntN(1<<random.IntN(19)))
		file = append(file, big.packet(0, 0, data)...)
		fmt.Fprintf(&want, "0 1 %s %d, ", data, len(data))
	}
	for _, ahead := range []bool{false, true} {
		for _, source := range []io.Reader{bytes.NewReader(file), iotest.DataErrReader(bytes.NewReader(file)), bytes.NewReader(gzipped(file))} {
			if got, err := readAhead(source, ahead); got != want.String() || !errors.Is(err, io.EOF) {
				t.Errorf("got %d bytes and %v, want %d", len(got), err, want.Len())
			}
		}
	}
}

func TestCancelEndsAWaitForAPipe(t *testing.T) {
	pipe, writer := io.Pipe()
	defer writer.Close()
	r, err := Open(io.MultiReader(bytes.NewReader(big.section()), pipe))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer r.ReadAhead(ctx)()
	go cancel()
	if err := r.Next(&Packet{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOtherFiles(t *testing.T) {
	for _, file := range [][]byte{nil, []byte("a,b\n1,2\n"), gzipped([]byte("a,b\n1,2\n"))} {
		if _, err := Open(bytes.NewReader(file)); err == nil {
			t.Errorf("took %q for a capture", file)
		}
	}
}

func TestCutAnywhere(t *testing.T) {
	for _, file := range [][]byte{mixed, gzipped(mixed)} {
		clean := 0
		for n := 20; n < len(file); n++ {
			packets, err := read(bytes.NewReader(file[:n]))
			if _, cut := errors.AsType[*CutError](err); !strings.HasPrefix(mixedPackets, packets) || !cut && !errors.Is(err, io.EOF) {
				t.Errorf("%d bytes gave %q and %v", n, packets, err)
			} else if !cut {
				clean++
			}
		}
		if betweenBlocks := 9; clean > betweenBlocks {
			t.Errorf("%d cuts went unnoticed", clean)
		}
	}
}

func TestLimitsOfPcapng(t *testing.T) {
	start := append(big.section(), big.link(1, 0)...)
	for _, c := range []struct {
		at, past []byte
		want     string
	}{
		{bytes.Repeat(big.link(1, 0), 65_535), bytes.Repeat(big.link(1, 0), 65_536), "more than 65536 interfaces"},
		{big.block(blockEnhanced, make([]byte, 16<<20-12)), big.block(blockEnhanced, make([]byte, 16<<20-11)), "a block of 16777220 bytes, and the limit is 16777216"},
	} {
		_, at := read(bytes.NewReader(slices.Concat(start, c.at)))
		if _, past := read(bytes.NewReader(slices.Concat(start, c.past))); !errors.Is(at, io.EOF) || !strings.Contains(past.Error(), c.want) {
			t.Errorf("got %v at the limit and %v past it, want %q", at, past, c.want)
		}
	}
}

func TestResolutions(t *testing.T) {
	in2106 := uint64(time.Date(2106, 2, 7, 6, 28, 16, 0, time.UTC).UnixNano())
	for _, test := range []struct {
		link        ngInterface
		ticks, want uint64
	}{
		{ngInterface{resolution: 0}, 5, 5e9},
		{ngInterface{resolution: 3}, 5, 5e6},
		{ngInterface{resolution: 12}, 5999, 5},
		{ngInterface{resolution: 19, offset: 1}, 15e18, 25e8},
		{ngInterface{resolution: 127, offset: 1}, 1 << 63, 1e9},
		{ngInterface{resolution: 0x80}, 5, 5e9},
		{ngInterface{resolution: 0x80 | 32}, 1_700_000_000<<32 | 1<<31, 1_700_000_000_500_000_000},
		{ngInterface{resolution: 0x80 | 65}, 1 << 63, 25e7},
		{ngInterface{resolution: 6, offset: -2}, 3e6, 1e9},
		{ngInterface{resolution: 6, offset: -4}, 3e6, 0},
		{ngInterface{resolution: 6}, 1 << 63, 0},
		{ngInterface{resolution: 9}, in2106 - 1, in2106 - 1},
		{ngInterface{resolution: 9}, in2106, 0},
		{ngInterface{resolution: 9, offset: 1}, in2106 - 1e9 - 1, in2106 - 1},
		{ngInterface{resolution: 9, offset: 1}, in2106 - 1e9, 0},
	} {
		if got := test.link.time(test.ticks); uint64(got) != test.want {
			t.Errorf("%d ticks of %+v are %d, want %d", test.ticks, test.link, got, test.want)
		}
	}
}

// FuzzReader checks that a file reads the same however its bytes arrive.
func FuzzReader(f *testing.F) {
	f.Add(mixed)
	f.Add(big.pcap(magicNano, 1, 2, 5, 3, 60))
	f.Fuzz(func(t *testing.T, file []byte) {
		if bytes.HasPrefix(file, []byte(magicGzip)) {
			return
		}
		whole, wholeErr := read(bytes.NewReader(file))
		trickled, trickledErr := read(iotest.OneByteReader(bytes.NewReader(file)))
		if whole != trickled || wholeErr.Error() != trickledErr.Error() {
			t.Errorf("%q, %v\n%q, %v", whole, wholeErr, trickled, trickledErr)
		}
	})
}
