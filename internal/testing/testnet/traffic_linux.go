package testnet

import (
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Listen opens a TCP port on all the host's addresses until the test ends. Port 0 picks one.
func (h *Host) Listen(port int) *net.TCPListener {
	h.tb.Helper()
	var listener *net.TCPListener
	var err error
	h.Do(func() { listener, err = net.ListenTCP("tcp", &net.TCPAddr{Port: port}) })
	h.must(err)
	h.tb.Cleanup(func() { listener.Close() })
	return listener
}

// ListenUDP is like [Host.Listen], for UDP.
func (h *Host) ListenUDP(port int) *net.UDPConn {
	h.tb.Helper()
	var conn *net.UDPConn
	var err error
	h.Do(func() { conn, err = net.ListenUDP("udp", &net.UDPAddr{Port: port}) })
	h.must(err)
	h.tb.Cleanup(func() { conn.Close() })
	return conn
}

// DialContext connects from the host to a numeric address. It suits http.Transport and net.Resolver.
func (h *Host) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	if _, err := netip.ParseAddrPort(address); err != nil {
		return nil, err // a name would be looked up outside the host
	}
	h.Do(func() { conn, err = new(net.Dialer).DialContext(ctx, network, address) })
	return conn, err
}

// Connect returns both ends of a new TCP connection from the host to an address of peer.
func (h *Host) Connect(peer *Host, address netip.Addr) (near, far net.Conn) {
	h.tb.Helper()
	listener := peer.Listen(0)
	defer listener.Close()
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	near, err := h.DialContext(ctx, "tcp", netip.AddrPortFrom(address, portOf(listener.Addr())).String())
	h.must(err)
	h.tb.Cleanup(func() { near.Close() })
	h.must(listener.SetDeadline(time.Now().Add(timeout)))
	far, err = listener.Accept()
	h.must(err)
	h.tb.Cleanup(func() { far.Close() })
	return near, far
}

func portOf(address net.Addr) uint16 { return netip.MustParseAddrPort(address.String()).Port() }

// awaitPath waits until a datagram gets from the host to an address of peer.
func (h *Host) awaitPath(peer *Host, address netip.Addr) {
	h.tb.Helper()
	from, to := h.ListenUDP(0), peer.ListenUDP(0)
	defer from.Close()
	defer to.Close()
	Await(h.tb, "a path to "+address.String(), func() bool {
		_, _ = from.WriteToUDPAddrPort([]byte{0}, netip.AddrPortFrom(address, portOf(to.LocalAddr()))) // fails until the link is up
		h.must(to.SetReadDeadline(time.Now().Add(20 * time.Millisecond)))
		_, err := to.Read(make([]byte, 1))
		return err == nil
	})
}

// Fetch downloads exactly so many bytes from an address of peer, as fast as they come.
func (h *Host) Fetch(peer *Host, address netip.Addr, bytes int64) {
	h.tb.Helper()
	near, far := h.Connect(peer, address)
	defer near.Close()
	go func() {
		defer far.Close()
		_, _ = far.Write(make([]byte, bytes)) // a failure shows at the other end
	}()
	h.must(near.SetReadDeadline(time.Now().Add(2 * timeout)))
	if got, err := io.Copy(io.Discard, near); got != bytes {
		h.tb.Fatalf("fetched %d of %d bytes: %v", got, bytes, err)
	}
}

// SendFrames sends frames, just as they are, from one of the host's interfaces.
func (h *Host) SendFrames(device string, frames ...[]byte) {
	h.tb.Helper()
	h.Do(func() {
		fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, 0)
		h.must(err)
		defer unix.Close(fd)
		link, err := net.InterfaceByName(device)
		h.must(err)
		for _, frame := range frames {
			h.must(unix.Sendto(fd, frame, 0, &unix.SockaddrLinklayer{Ifindex: link.Index}))
		}
	})
}

// A Transfer is a TCP stream of up to 8 MB a second. It runs until it is
// stopped, the test ends, or two minutes have passed.
type Transfer struct {
	received atomic.Int64
	stop     func()
}

// Download starts a transfer to the host from an address of peer.
func (h *Host) Download(peer *Host, address netip.Addr) *Transfer {
	h.tb.Helper()
	near, far := h.Connect(peer, address)
	return h.transfer(near, far)
}

// Upload starts a transfer from the host to an address of peer.
func (h *Host) Upload(peer *Host, address netip.Addr) *Transfer {
	h.tb.Helper()
	near, far := h.Connect(peer, address)
	return h.transfer(far, near)
}

func (h *Host) transfer(to, from net.Conn) *Transfer {
	const chunk, interval, lifetime = 32_000, 4 * time.Millisecond, 2 * time.Minute
	h.must(from.SetDeadline(time.Now().Add(lifetime)))
	t := new(Transfer)
	var running sync.WaitGroup
	running.Go(func() {
		for data := make([]byte, chunk); ; time.Sleep(interval) {
			if _, err := from.Write(data); err != nil {
				return
			}
		}
	})
	running.Go(func() {
		for buffer := make([]byte, 2*chunk); ; {
			n, err := to.Read(buffer)
			t.received.Add(int64(n))
			if err != nil {
				return
			}
		}
	})
	t.stop = func() {
		from.Close()
		to.Close()
		running.Wait()
	}
	h.tb.Cleanup(t.stop)
	return t
}

// Received returns the bytes of payload that have arrived.
func (t *Transfer) Received() int64 { return t.received.Load() }

// Stop ends the transfer.
func (t *Transfer) Stop() { t.stop() }
