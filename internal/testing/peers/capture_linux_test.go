package peers

import (
	"context"
	"encoding/binary"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testing/testnet"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// BenchmarkLiveCapture gives the processor time that capture adds to each packet at 1 Gbit/s, in the kernel and
// the process together, for the accumulator and for the ring alone.
//
// A virtual link delivers a packet on the thread that sends it, so the kernel's part is how much longer sending takes
// than on a link that nothing captures. The three links take turns, a few packets at a time, so noise hits them alike.
func BenchmarkLiveCapture(b *testing.B) {
	const frameBytes, wireBytes, burst, flows = 1514, 1538, 64, 16
	const burstInterval = burst * wireBytes * 8 * time.Nanosecond
	for _, traffic := range []struct {
		name string
		port uint16 // from 443, the ring copies only the headers
		end  string // that is captured: a download leaves the router, and an upload comes in
	}{{"HTTPS download", 443, "near"}, {"other download", 5201, "near"}, {"upload", 50_000, "far"}} {
		b.Run(traffic.name, func(b *testing.B) {
			links := []*capturedLink{newCapturedLink(b), newCapturedLink(b), newCapturedLink(b)}
			bare, accumulator, ring := links[0], links[1], links[2]
			accumulator.capture(traffic.end, func(f func()) { f() })
			ring.capture(traffic.end, ring.host.WithoutBPF)
			var frames [][]byte
			for i := range burst {
				frames = append(frames, tcpFrame(traffic.port, uint16(40_000+i%flows), frameBytes))
			}
			began, bursts := time.Now(), 0
			for ; b.Loop(); bursts++ {
				time.Sleep(time.Until(began.Add(time.Duration(bursts) * burstInterval)))
				for i := range links {
					links[(bursts+i)%len(links)].send(b, frames)
				}
			}
			packets, rate := bursts*burst, float64(time.Duration(bursts)*burstInterval)/float64(time.Since(began))
			cost := func(name string, l *capturedLink) float64 {
				l.stop()
				if l.counted != int64(packets) {
					b.Fatalf("the %s counted %d of %d packets", name, l.counted, packets)
				}
				kernel, process := float64(median(l.sendTimes)-median(bare.sendTimes))/burst, float64(l.processTime)/float64(packets)
				b.ReportMetric(kernel, name+"-kernel-ns/packet")
				b.ReportMetric(process, name+"-process-ns/packet")
				return kernel + process
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(rate, "Gbit/s")
			b.ReportMetric(cost("accumulator", accumulator)/cost("ring", ring), "x-ring-time")
		})
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// tcpFrame returns a segment of a bulk transfer, with a payload that looks encrypted.
func tcpFrame(sourcePort, destinationPort uint16, size int) []byte {
	frame := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(destinationPort)}).Read(frame)
	copy(frame, []byte{2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2, 8, 0, 0x45, 0, 0, 0, 0, 0, 0x40, 0, 57, 6, 0, 0, 203, 0, 113, 2, 192, 168, 1, 20})
	binary.BigEndian.PutUint16(frame[16:], uint16(size-14))
	binary.BigEndian.PutUint16(frame[34:], sourcePort)
	binary.BigEndian.PutUint16(frame[36:], destinationPort)
	frame[46], frame[47] = 5<<4, 0x10 // no options, and an ACK
	return frame
}

// A capturedLink is a virtual link from near to far, and the sink of its capture.
type capturedLink struct {
	host      *testnet.Host
	socket    int
	sendTimes []time.Duration // of each burst

	stop        func()
	started     func()
	counted     int64
	startTime   time.Duration // of the capture's thread, when it had started
	processTime time.Duration // of that thread since, up to the last second that it wrote
}

func newCapturedLink(b *testing.B) *capturedLink {
	l := &capturedLink{host: testnet.NewHost(b)}
	l.host.Sysctl("net.ipv6.conf.default.disable_ipv6", "1")
	l.host.IP("link add near up type veth peer name far", "link set far up")
	l.host.Do(func() {
		near, err := net.InterfaceByName("near")
		must(b, err)
		l.socket, err = unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
		must(b, err)
		must(b, unix.Bind(l.socket, &unix.SockaddrLinklayer{Ifindex: near.Index}))
	})
	b.Cleanup(func() { unix.Close(l.socket) })
	return l
}

func (l *capturedLink) capture(end string, within func(func())) {
	started := make(chan struct{})
	l.started = sync.OnceFunc(func() {
		l.startTime = threadTime()
		close(started)
	})
	l.stop = l.host.Go(func(ctx context.Context) (err error) { // on a thread of its own
		defer l.started()
		within(func() {
			err = populators.WatchInterfaces(ctx, l, []string{end}, populators.Options{Logger: slog.New(slog.DiscardHandler)})
		})
		return err
	})
	<-started
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // Linux always has this clock
	return time.Duration(now.Nano())
}

func (l *capturedLink) send(b *testing.B, frames [][]byte) {
	began := time.Now()
	for _, frame := range frames {
		_, err := unix.Write(l.socket, frame)
		must(b, err)
	}
	l.sendTimes = append(l.sendTimes, time.Since(began))
}

func (l *capturedLink) Insert(table string, rows *tuple.Batch) error {
	const packetsColumn = 5
	for row := 0; table == "Flows" && row < rows.Len(); row++ {
		l.counted += rows.Int(row, packetsColumn)
	}
	l.processTime = threadTime() - l.startTime
	return nil
}

func (l *capturedLink) Advance(tuple.Time) error {
	l.started()
	return nil
}

func (l *capturedLink) Wants(string) bool { return false }
