package srpc

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestOpening(t *testing.T) {
	runScript(t, func(s *script) {
		s.send(connect(7, "other"))
		s.send(query(2, "a"))
		s.send(control(cmdPing, 1))
		s.send(control(cmdDisconnect, 9), control(cmdDACK, 9))
		s.connect()
		s.connect()
		s.send(query(3, "skips a number"))
		s.send(query(2, "a"), response(2, "a"))
		s.send(connect(7, "echo"))
		s.expectCalls(1)
	})
}

func TestRepeatedQueryRunsOnce(t *testing.T) {
	runScript(t, func(s *script) {
		s.connect()
		s.send(query(2, "slow"))
		time.Sleep(ackDelay)
		s.expect(control(cmdQACK, 2))
		s.send(query(2, "slow"), control(cmdQACK, 2))
		s.send(control(cmdPing, 2), control(cmdPACK, 2))
		s.send(query(3, "too early"))
		time.Sleep(time.Second - ackDelay)
		s.expect(response(2, "slow"))
		s.send(query(2, "slow"), response(2, "slow"))
		s.send(control(cmdRACK, 2))
		s.send(query(2, "slow"))
		time.Sleep(10 * time.Second)
		s.expect()
		s.expectCalls(1)
	})
}

func TestCopyOfWholeSessionRunsNothing(t *testing.T) {
	runScript(t, func(s *script) {
		s.connect()
		s.send(query(2, "a"), response(2, "a"))
		s.send(control(cmdDisconnect, 2), control(cmdDACK, 2))
		s.send(connect(7, "echo"))
		s.send(query(2, "a"))
		s.expectCalls(1)
		time.Sleep(2520 * time.Millisecond) // This is when a caller that reuses the subport makes its last retry.
		s.connect()
	})
}

func TestPiecesInBothDirections(t *testing.T) {
	runScript(t, func(s *script) {
		message := strings.Repeat("0123456789", 250)
		in, out := pieces(cmdQuery, 2, message), pieces(cmdResponse, 2, message)
		s.connect()
		s.send(in[1])
		s.send(in[0], in[0].ack())
		s.send(in[0], in[0].ack())
		s.send(in[2])
		s.send(pieces(cmdQuery, 2, message+"longer")[1])
		s.send(in[1], in[1].ack())
		s.send(in[0])
		s.send(in[2], out[0])
		s.send(in[2], out[0]) // No QACK is sent once the reply has begun.
		s.send(out[1].ack())
		s.send(out[0].ack(), out[1])
		s.send(out[0].ack())
		s.send(out[1].ack(), out[2])
		s.send(query(3, "stands in for RACK"), response(3, "stands in for RACK"))
		s.expectCalls(2)
	})
}

func TestLostRACKKeepsConnection(t *testing.T) {
	runScript(t, func(s *script) {
		s.connect()
		s.in <- query(2, "a").append(nil)
		time.Sleep(30 * time.Second)
		var times []int64
		for _, w := range s.drain() {
			times = append(times, w.at.Milliseconds())
		}
		if want := []int64{0, 40, 120, 280, 600, 1240, 2520}; !slices.Equal(times, want) {
			s.Errorf("replied at %v ms, want %v", times, want)
		}
		s.send(control(cmdPing, 2), control(cmdPACK, 2), response(2, "a"))
		s.send(query(3, "b"), response(3, "b"))
	})
}

func TestKeepalive(t *testing.T) {
	runScript(t, func(s *script) {
		s.connect()
		for range 5 {
			time.Sleep(time.Minute)
			s.expect(control(cmdPing, 1))
			s.send(control(cmdPACK, 1))
		}
		for range 2 {
			time.Sleep(time.Minute)
			s.expect(control(cmdPing, 1))
			s.send(control(cmdPing, 1), control(cmdPACK, 1)) // does not count as progress
		}
		time.Sleep(time.Minute)
		s.expect()
		s.send(query(2, "forgotten"))
	})
}

func TestCalleeRenumbers(t *testing.T) {
	runScript(t, func(s *script) {
		s.connect()
		s.send(query(2, "a"), response(2, "a"))
		s.send(control(cmdSeqno, 0), control(cmdSACK, 0))
		s.send(control(cmdSeqno, 0), control(cmdSACK, 0))
		s.send(query(1, "b"), response(1, "b"))
		s.send(control(cmdRACK, 1))
		s.send(control(cmdSeqno, 0))
		s.send(query(1, "b"))
		s.expectCalls(2)
	})
}

func TestFloodSparesWorkingClients(t *testing.T) {
	runScript(t, func(s *script) {
		s.connect()
		s.send(query(2, "a"), response(2, "a"))
		for i := range uint32(2 * maxConns) {
			s.send(connect(100+i, "echo"), connect(100+i, "echo").ack())
		}
		if n := len(s.endpoint.conns); n != maxConns {
			s.Errorf("holds %d connections, want %d", n, maxConns)
		}
		s.send(query(3, "b"), response(3, "b"))
	})
}

func TestFullEndpointRefuses(t *testing.T) {
	runScript(t, func(s *script) {
		for i := range uint32(maxConns) {
			s.send(connect(i, "echo"), connect(i, "echo").ack())
			s.send(on(i, query(2, "a")), on(i, response(2, "a")))
		}
		s.send(connect(maxConns, "echo"))
		if _, err := s.endpoint.Dial(s.Context(), peerPath, "back"); err == nil {
			s.Error("dialled past the limit")
		}
	})
}

func on(subport uint32, p packet) packet {
	p.subport = subport
	return p
}

func (s *script) dial() *Conn {
	dialled := make(chan *Conn)
	go func() {
		c, _ := s.endpoint.Dial(s.Context(), peerPath, "back")
		dialled <- c
	}()
	hello := s.drain()[0].packet
	if hello.command != cmdConnect || hello.seq != 1 || string(hello.data) != "back" || hello.subport&0x80808080 != 0x80808080 {
		s.Fatalf("opened with %v", hello)
	}
	s.send(hello.ack())
	return <-dialled
}

func TestCallerRenumbersAndAcknowledgesAgain(t *testing.T) {
	runScript(t, func(s *script) {
		c := s.dial()
		c.seq = wrapAt
		replies := make(chan []byte, 1)
		go func() {
			reply, _ := c.Call(s.Context(), []byte("event"))
			replies <- reply
		}()
		id := c.subport
		s.expect(on(id, control(cmdSeqno, 0)))
		s.send(on(id, control(cmdSACK, 0)), on(id, query(1, "event")))
		s.send(on(id, control(cmdQACK, 1)))
		time.Sleep(30 * time.Second)
		s.send(on(id, control(cmdPing, 1)), on(id, control(cmdPACK, 1)))
		s.send(on(id, response(1, "OK")), on(id, control(cmdRACK, 1)))
		s.send(on(id, control(cmdQACK, 1)))
		s.send(on(id, response(1, "OK")), on(id, control(cmdRACK, 1)))
		if reply := <-replies; string(reply) != "OK" {
			s.Errorf("got %q", reply)
		}
		c.Close()
		s.expect(on(id, control(cmdDisconnect, 1)))
		time.Sleep(firstWait)
		s.expect(on(id, control(cmdDisconnect, 1)))
		s.send(on(id, control(cmdDACK, 1)))
		time.Sleep(time.Hour)
		s.expect()
	})
}

func TestCallFailures(t *testing.T) {
	runScript(t, func(s *script) {
		_, err := s.endpoint.Dial(s.Context(), peerPath, "back")
		if took := time.Since(s.start); !errors.Is(err, ErrNoAnswer) || took != 5080*time.Millisecond || len(s.drain()) != 7 {
			s.Errorf("a silent peer gave %v after %v", err, took)
		}
		c := s.dial()
		for _, size := range []int{0, MaxMessage + 1} {
			if _, err := c.Call(s.Context(), make([]byte, size)); err == nil {
				s.Errorf("sent %d bytes", size)
			}
		}
		s.send(on(c.subport, control(cmdDisconnect, 1)), on(c.subport, control(cmdDACK, 1)))
		if _, err := c.Call(s.Context(), []byte("a")); !errors.Is(err, ErrDisconnected) {
			s.Errorf("after DISCONNECT: %v", err)
		}
		ctx, cancel := context.WithTimeout(s.Context(), time.Second)
		defer cancel()
		if _, err := s.dial().Call(ctx, []byte("a")); !errors.Is(err, context.DeadlineExceeded) {
			s.Errorf("after the deadline: %v", err)
		}
	})
}

func TestLimitOnARequest(t *testing.T) {
	for size, want := range map[int]int64{65_535: 65_535, 65_536: 0} { // the header has 16 bits for the size
		runScript(t, func(s *script) {
			s.connect()
			for _, p := range pieces(cmdQuery, 2, strings.Repeat("x", size)) {
				s.in <- p.append(nil)
				s.drain()
			}
			s.expectCalls(min(want, 1))
			if got := s.bytes.Load(); got != want {
				s.Errorf("of %d bytes the service got %d", size, got)
			}
		})
	}
}

func TestMalformedPackets(t *testing.T) {
	with := func(change func(*packet)) []byte {
		p := query(2, "abc")
		change(&p)
		return p.append(nil)
	}
	for name, datagram := range map[string][]byte{
		"short header":       control(cmdPing, 1).append(nil)[:11],
		"command 0":          control(0, 1).append(nil),
		"command 15":         control(15, 1).append(nil),
		"service has no NUL": connect(7, "echo").append(nil)[:16],
		"no lengths":         query(2, "abc").append(nil)[:14],
		"data cut short":     query(2, "abc").append(nil)[:18],
		"empty":              with(func(p *packet) { p.total, p.data = 0, nil }),
		"total too large":    with(func(p *packet) { p.total = 4 }),
		"piece 0":            with(func(p *packet) { p.piece = 0 }),
		"piece past the end": with(func(p *packet) { p.piece = 2 }),
		"too many pieces":    with(func(p *packet) { p.pieces = 255 }),
		"last as a fragment": with(func(p *packet) { p.command = cmdFragment }),
		"short fragment":     with(func(p *packet) { p.command, p.pieces, p.total = cmdFragment, 2, 1027 }),
	} {
		if _, ok := parsePacket(datagram); ok {
			t.Errorf("%s: accepted", name)
		}
	}
}

// FuzzEndpoint feeds datagrams to an endpoint, pausing at each empty one. The endpoint must send only
// valid packets, keep serving other peers, and eventually forget every connection.
func FuzzEndpoint(f *testing.F) {
	separator := []byte("\xff|")
	seed := func(packets ...packet) {
		var datagrams [][]byte
		for _, p := range packets {
			datagrams = append(datagrams, p.append(nil))
		}
		f.Add(bytes.Join(datagrams, separator))
	}
	long := pieces(cmdQuery, 2, strings.Repeat("x", 1030))
	seed(connect(7, "echo"), query(2, "slow"), query(2, "slow"), control(cmdPACK, 2), control(cmdDisconnect, 2))
	seed(connect(7, "echo"), long[0], long[1], long[0].ack(), control(cmdRACK, 2), control(cmdSeqno, 0), query(1, "a"))
	f.Fuzz(func(t *testing.T, input []byte) {
		runScript(t, func(s *script) {
			for datagram := range bytes.SplitSeq(input, separator) {
				if s.in <- datagram; len(datagram) == 0 {
					time.Sleep(3 * time.Second)
				}
				s.drain()
			}
			time.Sleep(time.Hour)
			s.drain()
			if n := len(s.endpoint.conns); n > 0 {
				s.Fatalf("%d connections are left", n)
			}
			s.connect()
			s.send(query(2, "a"), response(2, "a"))
		})
	})
}
