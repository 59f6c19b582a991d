package srpc

import (
	"bytes"
	"encoding/binary"
)

type command uint16

// Each command is followed by the one that acknowledges it.
const (
	cmdConnect command = iota + 1
	cmdCACK
	cmdQuery
	cmdQACK
	cmdResponse
	cmdRACK
	cmdDisconnect
	cmdDACK
	cmdFragment
	cmdFACK
	cmdPing
	cmdPACK
	cmdSeqno
	cmdSACK
)

func (c command) carriesData() bool { return c == cmdQuery || c == cmdResponse || c == cmdFragment }

const (
	headerSize     = 12
	dataHeaderSize = 16
)

// A packet is one datagram.
type packet struct {
	subport       uint32
	seq           uint32
	command       command
	piece, pieces uint8  // counted from 1
	total         uint16 // the length of the whole message
	data          []byte // the piece, or the service's name in a CONNECT
}

// ack returns the packet that acknowledges p.
func (p packet) ack() packet {
	ack := packet{subport: p.subport, seq: p.seq, command: p.command + 1, piece: 1, pieces: 1}
	if p.command.carriesData() {
		ack.piece, ack.pieces = p.piece, p.pieces
	}
	return ack
}

func (p packet) append(buf []byte) []byte {
	buf = binary.BigEndian.AppendUint32(buf, p.subport)
	buf = binary.BigEndian.AppendUint32(buf, p.seq)
	buf = binary.BigEndian.AppendUint16(buf, uint16(p.command))
	buf = append(buf, p.piece, p.pieces)
	switch {
	case p.command == cmdConnect:
		buf = append(append(buf, p.data...), 0)
	case p.command.carriesData():
		buf = binary.BigEndian.AppendUint16(buf, p.total)
		buf = binary.BigEndian.AppendUint16(buf, uint16(len(p.data)))
		buf = append(buf, p.data...)
	}
	return buf
}

// parsePacket reads a datagram, which the packet's data then borrows. It accepts a
// piece only if its number, its length and its command agree with the message's length.
func parsePacket(datagram []byte) (p packet, ok bool) {
	if len(datagram) < headerSize {
		return p, false
	}
	p = packet{
		subport: binary.BigEndian.Uint32(datagram),
		seq:     binary.BigEndian.Uint32(datagram[4:]),
		command: command(binary.BigEndian.Uint16(datagram[8:])),
		piece:   datagram[10],
		pieces:  datagram[11],
	}
	switch {
	case p.command == cmdConnect:
		p.data, _, ok = bytes.Cut(datagram[headerSize:], []byte{0})
		return p, ok
	case !p.command.carriesData():
		return p, p.command >= cmdConnect && p.command <= cmdSACK
	case len(datagram) < dataHeaderSize:
		return p, false
	}
	p.total = binary.BigEndian.Uint16(datagram[12:])
	length := int(binary.BigEndian.Uint16(datagram[14:]))
	if length > len(datagram)-dataHeaderSize {
		return p, false
	}
	p.data = datagram[dataHeaderSize:][:length]
	return p, p.piece >= 1 && p.piece <= p.pieces &&
		int(p.pieces) == countPieces(int(p.total)) &&
		length == min(pieceSize, int(p.total)-pieceSize*int(p.piece-1)) &&
		(p.command == cmdFragment) == (p.piece < p.pieces)
}

func countPieces(length int) int { return (length + pieceSize - 1) / pieceSize }
