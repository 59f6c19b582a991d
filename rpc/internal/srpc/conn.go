package srpc

import (
	"context"
	"fmt"
	"time"
)

type state uint8

const (
	idle        state = iota // between calls
	connecting               // caller: CONNECT awaits its acknowledgement
	renumbering              // caller: SEQNO awaits its acknowledgement
	sending                  // a piece of our message awaits its acknowledgement
	working                  // the callee has the whole request
	receiving                // some pieces of the peer's message have arrived
	closing                  // DISCONNECT awaits its acknowledgement
	lingering                // closed, but remembered so that a stray copy of its CONNECT reopens nothing
)

// A Conn is a connection. The endpoint's mutex covers its fields.
type Conn struct {
	endpoint *Endpoint
	path     Path
	subport  uint32
	caller   bool
	ctx      context.Context
	end      context.CancelCauseFunc

	state      state
	seq        uint32
	used       bool          // a request has arrived
	renumbered time.Time     // when SEQNO was last obeyed
	finished   chan struct{} // closed when the step that a goroutine waits for is over

	outgoing []byte // the message being sent
	unacked  packet // what the timer sends again, while sends > 0
	sends    int
	incoming []byte // the message being received
	latest   packet // the header of its latest piece
	owesAck  bool   // the running request has had no QACK

	timer    *time.Timer
	deadline time.Time
	pings    int
}

func (e *Endpoint) newConn(subport uint32, path Path, seq uint32) *Conn {
	c := &Conn{endpoint: e, path: path, subport: subport, seq: seq, deadline: time.Now().Add(pingEvery)}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	c.timer = time.AfterFunc(pingEvery, c.expire)
	e.conns[connKey{path.Peer, subport}] = c
	return c
}

// Context returns a context that ends with the connection, and has the reason as its cause.
func (c *Conn) Context() context.Context { return c.ctx }

// Close ends the connection. The peer is told in the background.
func (c *Conn) Close() {
	c.endpoint.mu.Lock()
	defer c.endpoint.mu.Unlock()
	if c.ctx.Err() == nil {
		c.end(ErrClosed)
		c.state = closing
		c.transmit(c.control(cmdDisconnect))
	}
}

func (c *Conn) receive(p packet) {
	switch {
	case c.state == lingering:
	case c.state == closing:
		if p.command == cmdDACK {
			c.forget(ErrClosed)
		}
	case p.command == cmdPing:
		c.write(p.ack())
		if c.state == sending && c.sends == 0 {
			c.write(c.unacked) // every copy of the reply may have been lost
		}
	case p.command == cmdPACK:
		if c.sends == 0 && !c.owesAck {
			c.resetTimer()
		}
	case p.command == cmdFACK:
		if c.state == sending && c.unacked.command == cmdFragment && p.seq == c.seq && p.piece == c.unacked.piece {
			c.sendPiece(p.piece + 1)
		}
	case c.caller:
		c.receiveAsCaller(p)
	default:
		c.receiveAsCallee(p)
	}
}

func checkSize(message []byte) error {
	if len(message) == 0 || len(message) > MaxMessage {
		return fmt.Errorf("a message has %d bytes, but must have from 1 to %d", len(message), MaxMessage)
	}
	return nil
}

// sendPiece transmits a piece of the outgoing message.
func (c *Conn) sendPiece(number uint8) {
	unsent := c.outgoing[pieceSize*int(number-1):]
	p := c.control(cmdFragment)
	p.piece, p.pieces = number, uint8(countPieces(len(c.outgoing)))
	p.total, p.data = uint16(len(c.outgoing)), unsent[:min(len(unsent), pieceSize)]
	if p.piece == p.pieces {
		p.command = cmdResponse
		if c.caller {
			p.command = cmdQuery
		}
		c.outgoing = nil
	}
	c.transmit(p)
}

// takePiece adds a piece to the incoming message if it is the next, and reports
// whether the message is now whole. first says that p begins a new message.
func (c *Conn) takePiece(p packet, first bool) (whole bool) {
	switch {
	case first:
		c.state, c.incoming = receiving, nil
	case p.total != c.latest.total || p.piece != c.latest.piece+1:
		if p.piece == c.latest.piece {
			c.write(c.latest.ack())
		}
		return false
	}
	c.incoming = append(c.incoming, p.data...)
	c.latest, c.latest.data = p, nil
	c.resetTimer()
	if p.command == cmdFragment {
		c.write(p.ack())
	}
	return p.command != cmdFragment
}

func (c *Conn) control(command command) packet {
	return packet{subport: c.subport, seq: c.seq, command: command, piece: 1, pieces: 1}
}

func (c *Conn) write(p packet) { c.endpoint.write(p, c.path) }

// transmit sends a packet until it is acknowledged.
func (c *Conn) transmit(p packet) {
	c.unacked, c.sends, c.pings, c.owesAck = p, 1, 0, false
	c.write(p)
	c.arm(firstWait)
}

// resetTimer stops retransmission and restarts the idle timer, since the peer has acknowledged all that we sent.
func (c *Conn) resetTimer() {
	c.sends, c.pings = 0, 0
	c.arm(pingEvery)
}

func (c *Conn) arm(wait time.Duration) {
	c.deadline = time.Now().Add(wait)
	c.timer.Reset(wait)
}

func (c *Conn) expire() {
	c.endpoint.mu.Lock()
	defer c.endpoint.mu.Unlock()
	if c.endpoint.conns[connKey{c.path.Peer, c.subport}] != c || time.Now().Before(c.deadline) {
		return // the connection was forgotten, or the timer reset, while we waited for the lock
	}
	switch {
	case c.state == lingering:
		c.forget(ErrDisconnected)
	case c.owesAck:
		c.acknowledgeRequest()
	case c.sends == maxSends && c.unacked.command == cmdResponse:
		// A client sends RACK only once, so its silence proves nothing.
		c.resetTimer()
		c.finish()
	case c.sends == maxSends || c.pings == maxPings:
		c.forget(ErrNoAnswer)
	case c.sends > 0:
		c.write(c.unacked)
		c.arm(firstWait << c.sends)
		c.sends++
	default:
		c.write(c.control(cmdPing))
		c.arm(pingEvery)
		c.pings++
	}
}

func (c *Conn) disconnected() {
	switch {
	case !c.used:
		c.forget(ErrDisconnected)
	case c.state != lingering:
		c.end(ErrDisconnected)
		c.state, c.incoming, c.outgoing, c.unacked = lingering, nil, nil, packet{}
		c.arm(duplicateLifetime)
	}
}

func (c *Conn) forget(cause error) {
	c.end(cause)
	c.timer.Stop()
	delete(c.endpoint.conns, connKey{c.path.Peer, c.subport})
}

// begin starts a step. The channel is closed by finish.
func (c *Conn) begin(s state) <-chan struct{} {
	c.state, c.finished = s, make(chan struct{})
	return c.finished
}

func (c *Conn) finish() {
	if c.finished != nil {
		close(c.finished)
		c.finished = nil
	}
}

// wait waits, without the lock, for a step to finish. The protocol can abandon a step only by disconnecting.
func (c *Conn) wait(ctx context.Context, finished <-chan struct{}) error {
	select {
	case <-finished:
		return nil
	case <-ctx.Done():
		c.Close()
		return context.Cause(ctx)
	case <-c.ctx.Done():
		select {
		case <-finished:
			return nil
		default:
			return context.Cause(c.ctx)
		}
	}
}

// step starts something under the lock, and waits for it to finish.
func (c *Conn) step(ctx context.Context, s state, start func()) error {
	c.endpoint.mu.Lock()
	if c.ctx.Err() != nil {
		c.endpoint.mu.Unlock()
		return context.Cause(c.ctx)
	}
	finished := c.begin(s)
	start()
	c.endpoint.mu.Unlock()
	return c.wait(ctx, finished)
}
