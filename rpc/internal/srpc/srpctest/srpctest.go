// Package srpctest gives tests SRPC endpoints on loopback, and a network that misbehaves.
package srpctest

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/hwcache/hwcache/rpc/internal/srpc"
)

// Listen returns a UDP socket on a free port of host, and closes it when the test ends.
func Listen(tb testing.TB, host string) (*net.UDPConn, netip.AddrPort) {
	tb.Helper()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(host)})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { conn.Close() })
	return conn, netip.MustParseAddrPort(conn.LocalAddr().String())
}

// Serve runs an endpoint on conn until the test ends. Unless seed is 0, the
// endpoint loses, doubles and delays packets, both those it writes and those it reads.
func Serve(tb testing.TB, conn *net.UDPConn, seed uint64, service string, handler srpc.Handler) *srpc.Endpoint {
	tb.Helper()
	socket, err := srpc.UDP(conn)
	if err != nil {
		tb.Fatal(err)
	}
	if seed != 0 {
		socket = &unreliable{Socket: socket, writes: rand.New(rand.NewPCG(seed, 1)), reads: rand.New(rand.NewPCG(seed, 2))}
	}
	endpoint := srpc.NewEndpoint(socket, service, handler)
	served := make(chan error)
	go func() { served <- endpoint.Serve() }()
	tb.Cleanup(func() {
		endpoint.Close()
		if err := <-served; err != nil {
			tb.Error(err)
		}
	})
	return endpoint
}

type unreliable struct {
	srpc.Socket
	writes, reads *rand.Rand
	history       []datagram
}

type datagram struct {
	data []byte
	path srpc.Path
}

func (u *unreliable) Write(data []byte, path srpc.Path) {
	late := bytes.Clone(data)
	switch dice := u.writes.IntN(100); {
	case dice < 4:
	case dice < 30:
		time.AfterFunc(time.Duration(u.writes.IntN(5000))*time.Microsecond, func() { u.Socket.Write(late, path) })
		if dice < 10 {
			return
		}
		fallthrough
	default:
		u.Socket.Write(data, path)
	}
}

func (u *unreliable) Read(buf []byte) (int, srpc.Path, error) {
	if len(u.history) > 0 && u.reads.IntN(100) < 20 {
		old := u.history[len(u.history)-1-u.reads.IntN(min(len(u.history), 8))]
		return copy(buf, old.data), old.path, nil
	}
	for {
		n, path, err := u.Socket.Read(buf)
		u.history = append(u.history, datagram{bytes.Clone(buf[:n]), path})
		if err != nil || u.reads.IntN(100) >= 4 {
			return n, path, err
		}
	}
}
