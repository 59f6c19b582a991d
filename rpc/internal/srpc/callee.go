package srpc

import (
	"context"
	"time"
)

// A Request is a call that has arrived.
type Request struct {
	Message []byte
	Path    Path
	conn    *Conn
}

// Reply answers the request, once. It returns when the caller has the reply, or
// is presumed to. A message of a size that cannot be sent closes the connection.
func (r *Request) Reply(message []byte) error {
	c := r.conn
	if err := checkSize(message); err != nil {
		c.Close()
		return err
	}
	return c.step(context.Background(), sending, func() {
		c.outgoing = message
		c.sendPiece(1)
	})
}

func (c *Conn) receiveAsCallee(p packet) {
	// If the caller starts something new, it must have had our reply, even if its RACK was lost.
	replied := c.state == sending && c.unacked.command == cmdResponse
	between := c.state == idle || replied

	switch p.command {
	case cmdConnect:
		if !c.used && p.seq == c.seq {
			c.write(p.ack())
		}
	case cmdRACK:
		if replied && p.seq == c.seq {
			c.endCall()
		}
	case cmdSeqno:
		// Obeying a delayed duplicate would let the calls made since then run again.
		if between && (p.seq == c.seq || time.Since(c.renumbered) > duplicateLifetime) {
			c.endCall()
			c.seq, c.renumbered = p.seq, time.Now()
			c.write(p.ack())
		}
	case cmdFragment, cmdQuery:
		switch {
		case between && p.seq == c.seq+1 && p.piece == 1:
			c.endCall()
			c.seq, c.used = p.seq, true
			c.takeRequestPiece(p, true)
		case p.seq != c.seq:
		case c.state == receiving:
			c.takeRequestPiece(p, false)
		case c.state == working && p.command == cmdQuery:
			c.acknowledgeRequest()
		case c.state == sending && p.command == cmdQuery:
			c.write(c.unacked)
		}
	}
}

func (c *Conn) takeRequestPiece(p packet, first bool) {
	if !c.takePiece(p, first) {
		return
	}
	request := &Request{Message: c.incoming, Path: c.path, conn: c}
	c.state, c.incoming, c.owesAck = working, nil, true
	c.arm(ackDelay)
	c.endpoint.handlers.Go(func() { c.endpoint.handler(c.ctx, request) })
}

func (c *Conn) acknowledgeRequest() {
	c.write(c.latest.ack())
	c.owesAck = false
	c.resetTimer()
}

func (c *Conn) endCall() {
	c.state, c.unacked = idle, packet{}
	c.resetTimer()
	c.finish()
}
