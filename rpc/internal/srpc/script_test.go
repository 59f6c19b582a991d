package srpc

import (
	"context"
	"net"
	"net/netip"
	"reflect"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var peerPath = Path{Peer: netip.MustParseAddrPort("192.0.2.1:4000"), Local: netip.MustParseAddr("192.0.2.2")}

// A script acts as the peer of an endpoint, packet by packet, on synctest's clock.
type script struct {
	*testing.T
	endpoint *Endpoint
	in       chan []byte
	closed   chan struct{}
	out      chan written
	start    time.Time
	calls    atomic.Int64
	bytes    atomic.Int64 // of all their requests
}

type written struct {
	packet
	at time.Duration
}

// runScript runs play against an endpoint that serves "echo". The request "slow" takes a second.
func runScript(t *testing.T, play func(*script)) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{T: t, in: make(chan []byte), closed: make(chan struct{}), out: make(chan written, 8*maxConns), start: time.Now()}
		s.endpoint = NewEndpoint(s, "echo", func(ctx context.Context, r *Request) {
			s.calls.Add(1)
			s.bytes.Add(int64(len(r.Message)))
			if string(r.Message) == "slow" {
				select {
				case <-time.After(time.Second):
				case <-ctx.Done():
				}
			}
			_ = r.Reply(r.Message)
		})
		go func() { _ = s.endpoint.Serve() }()
		defer s.endpoint.Close()
		play(s)
	})
}

func (s *script) Read(buf []byte) (int, Path, error) {
	select {
	case datagram := <-s.in:
		return copy(buf, datagram), peerPath, nil
	case <-s.closed:
		return 0, Path{}, net.ErrClosed
	}
}

func (s *script) Write(datagram []byte, path Path) {
	p, ok := parsePacket(append([]byte(nil), datagram...))
	if !ok || path != peerPath {
		s.Errorf("wrote %x to %v", datagram, path)
	}
	select {
	case s.out <- written{p, time.Since(s.start)}:
	default:
	}
}

func (s *script) Close() error {
	close(s.closed)
	return nil
}

// drain returns what the endpoint has written since the previous call.
func (s *script) drain() (all []written) {
	synctest.Wait()
	for len(s.out) > 0 {
		all = append(all, <-s.out)
	}
	return all
}

func (s *script) expect(want ...packet) {
	s.Helper()
	var got []packet
	for _, w := range s.drain() {
		got = append(got, w.packet)
	}
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("wrote %.20v, want %.20v", got, want)
	}
}

// send gives the endpoint a packet, and checks its whole answer.
func (s *script) send(p packet, want ...packet) {
	s.Helper()
	s.in <- p.append(nil)
	s.expect(want...)
}

func (s *script) connect() {
	s.Helper()
	s.send(connect(7, "echo"), control(cmdCACK, 1))
}

func (s *script) expectCalls(want int64) {
	s.Helper()
	if got := s.calls.Load(); got != want {
		s.Fatalf("ran %d calls, want %d", got, want)
	}
}

func control(command command, seq uint32) packet {
	return packet{subport: 7, seq: seq, command: command, piece: 1, pieces: 1}
}

func connect(subport uint32, service string) packet {
	return packet{subport: subport, seq: 1, command: cmdConnect, piece: 1, pieces: 1, data: []byte(service)}
}

// pieces splits a message into packets, the last of which has the given command.
func pieces(last command, seq uint32, message string) (all []packet) {
	count := (len(message) + 1023) / 1024
	for i := range count {
		all = append(all, packet{
			subport: 7, seq: seq, command: cmdFragment, piece: uint8(i + 1), pieces: uint8(count),
			total: uint16(len(message)), data: []byte(message[1024*i : min(1024*(i+1), len(message))]),
		})
	}
	all[count-1].command = last
	return all
}

func query(seq uint32, message string) packet    { return pieces(cmdQuery, seq, message)[0] }
func response(seq uint32, message string) packet { return pieces(cmdResponse, seq, message)[0] }
