package srpc

import "context"

// Call sends a request and waits for its reply. One goroutine at a time may call.
// If the context ends first, so does the connection.
func (c *Conn) Call(ctx context.Context, request []byte) ([]byte, error) {
	if err := checkSize(request); err != nil {
		return nil, err
	}
	// On a caller's side, only Call changes seq.
	if c.seq >= wrapAt {
		err := c.step(ctx, renumbering, func() {
			c.seq = 0
			c.transmit(c.control(cmdSeqno))
		})
		if err != nil {
			return nil, err
		}
	}
	err := c.step(ctx, sending, func() {
		c.seq++
		c.outgoing = request
		c.sendPiece(1)
	})
	if err != nil {
		return nil, err
	}
	return c.incoming, nil
}

func (c *Conn) receiveAsCaller(p packet) {
	if p.seq != c.seq {
		return
	}
	asked := c.state == working || c.state == sending && c.unacked.command == cmdQuery
	switch p.command {
	case cmdCACK, cmdSACK:
		if c.sends > 0 && p.command == c.unacked.command+1 {
			c.state = idle
			c.resetTimer()
			c.finish()
		}
	case cmdQACK:
		if asked {
			c.state = working
			c.resetTimer()
		}
	case cmdFragment, cmdResponse:
		switch {
		case c.state == idle && p.command == cmdResponse:
			c.write(p.ack()) // the original's callee hangs up if it never hears this
		case asked && p.piece == 1 || c.state == receiving:
			if c.takePiece(p, asked) {
				c.write(p.ack())
				c.state = idle
				c.finish()
			}
		}
	}
}
