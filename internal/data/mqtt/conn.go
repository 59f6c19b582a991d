package mqtt

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"time"

	"github.com/eclipse/paho.golang/packets"
)

const (
	// MaxPacketBytes is the size of the largest packet that is read whole.
	// Limit in bytes: An MQTT message. It is a bad row.
	MaxPacketBytes = 1 << 20
	// PingInterval is the longest that the user of a Conn should go without writing.
	PingInterval = 20 * time.Second
	// AnswerTimeout is how long a broker has to answer, or to take a write.
	AnswerTimeout = 10 * time.Second

	keepAliveSeconds = 60
	readBytes        = 128 << 10
)

// A Kind is a type of packet.
type Kind byte

// The kinds that a Conn's user is given.
const (
	Publish  = Kind(packets.PUBLISH)
	PubAck   = Kind(packets.PUBACK)
	SubAck   = Kind(packets.SUBACK)
	PingResp = Kind(packets.PINGRESP)
)

// A Packet is one from the broker. Its bytes are valid until the next call of [Conn.Fill].
type Packet struct {
	Kind Kind
	ID   uint16 // zero for a message of QoS 0
	Code byte   // of an acknowledgement; from 0x80 on, it is a refusal

	Topic, Payload []byte
	Again          bool // the broker may have sent this message before
	Size           int  // if that is over MaxPacketBytes, Payload is only the start
}

// Refused reports whether an acknowledgement is a refusal.
func (p *Packet) Refused() bool { return p.Code >= 0x80 }

// A Session says what the broker keeps between connections. The zero value keeps nothing.
type Session struct {
	ClientID string
	Expiry   time.Duration
	Window   uint16 // how many messages the broker may send ahead of their acknowledgements
}

// A Conn is one connection. It is not safe for concurrent use. What it is told to send waits for [Conn.Flush].
type Conn struct {
	Resumed   bool // the broker had the session
	Window    int  // how many messages the broker takes ahead of its acknowledgements
	maxPacket int  // that the broker takes

	socket  net.Conn
	in, out []byte
	pos     int // in in, of the next packet
	skip    int // what is yet to come of a packet that is too large
}

// Connect opens a connection, within [AnswerTimeout].
func (b Broker) Connect(ctx context.Context, session Session) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, AnswerTimeout)
	defer cancel()
	socket, err := b.Dial(ctx)
	if err != nil {
		return nil, err
	}
	c := &Conn{socket: socket, Window: math.MaxUint16, maxPacket: math.MaxInt32}
	hello := &packets.Connect{
		ProtocolName: "MQTT", ProtocolVersion: 5, KeepAlive: keepAliveSeconds, ClientID: session.ClientID, CleanStart: session.Expiry == 0,
		Username: b.User, UsernameFlag: b.User != "", Password: []byte(b.Password), PasswordFlag: b.Password != "",
		Properties: &packets.Properties{SessionExpiryInterval: new(uint32(session.Expiry / time.Second)), ReceiveMaximum: new(max(session.Window, 1))},
	}
	stop := context.AfterFunc(ctx, c.Close)
	defer stop()
	if err := c.greet(hello); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

var (
	errMalformed = errors.New("the other end does not speak MQTT")
	// ErrSilent is the error for a broker that has not answered in time.
	ErrSilent = fmt.Errorf("the broker has not answered for %v", AnswerTimeout)
)

func (c *Conn) greet(hello *packets.Connect) error {
	c.send(hello)
	if err := c.Flush(); err != nil {
		return err
	}
	for {
		first, body, _, err := c.frame()
		switch {
		case err != nil:
			return err
		case body == nil:
			if err := c.Await(); err != nil {
				return err
			}
		case first>>4 != packets.CONNACK || len(body) < 2:
			return errMalformed
		case len(body) == 2: // with no room for properties, it is that of 3.1.1
			return ErrOldBroker
		default:
			return c.takeWelcome(body)
		}
	}
}

func (c *Conn) takeWelcome(body []byte) error {
	answer := packets.Connack{Properties: new(packets.Properties)}
	if _, ok := afterProperties(body[2:]); !ok || answer.Unpack(bytes.NewBuffer(body)) != nil {
		return errMalformed
	}
	if err := Refusal(answer.ReasonCode); err != nil {
		return err
	}
	if answer.ReasonCode != 0 {
		return fmt.Errorf("the broker refused the connection, with the code %#x", answer.ReasonCode)
	}
	c.Resumed = answer.SessionPresent
	if n := answer.Properties.ReceiveMaximum; n != nil {
		c.Window = max(int(*n), 1)
	}
	if n := answer.Properties.MaximumPacketSize; n != nil {
		c.maxPacket = int(min(*n, math.MaxInt32))
	}
	return nil
}

// Close may be called from any goroutine, to interrupt the others.
func (c *Conn) Close() { c.socket.Close() }

// Interrupt ends the wait of a Fill that is under way. It may be called from any goroutine.
func (c *Conn) Interrupt() { _ = c.socket.SetReadDeadline(time.Now()) }

// Fill waits for more bytes until a deadline, and reports whether some came.
func (c *Conn) Fill(deadline time.Time) (bool, error) {
	c.in, c.pos = slices.Grow(c.in[:copy(c.in, c.in[c.pos:])], readBytes), 0
	_ = c.socket.SetReadDeadline(deadline) // if the socket is closed, the read says so
	n, err := c.socket.Read(c.in[len(c.in):][:readBytes])
	c.in = c.in[:len(c.in)+n]
	switch {
	case n > 0, errors.Is(err, os.ErrDeadlineExceeded):
		return n > 0, nil
	case errors.Is(err, io.EOF):
		return false, errors.New("the broker closed the connection")
	default:
		return false, err
	}
}

// Await is Fill for an answer that is due.
func (c *Conn) Await() error {
	came, err := c.Fill(time.Now().Add(AnswerTimeout))
	if err == nil && !came {
		return ErrSilent
	}
	return err
}

// frame returns the next packet's first byte, its body up to MaxPacketBytes, and the body's whole size. The body is nil until it has come.
func (c *Conn) frame() (first byte, body []byte, size int, err error) {
	skipped := min(c.skip, len(c.in)-c.pos)
	c.pos, c.skip = c.pos+skipped, c.skip-skipped
	rest := c.in[c.pos:]
	if len(rest) < 2 {
		return 0, nil, 0, nil
	}
	const longestHead = 5
	length, n := binary.Uvarint(rest[1:min(len(rest), longestHead)])
	if n == 0 && len(rest) >= longestHead {
		return 0, nil, 0, errMalformed
	}
	kept := min(int(length), MaxPacketBytes)
	if n == 0 || len(rest) < 1+n+kept {
		return 0, nil, 0, nil
	}
	c.pos, c.skip = c.pos+1+n+kept, int(length)-kept
	return rest[0], rest[1+n:][:kept], int(length), nil
}

// Next sets p to the next packet that has come, and reports whether there is one. It never waits.
func (c *Conn) Next(p *Packet) (bool, error) {
	first, body, size, err := c.frame()
	if body == nil {
		return false, err
	}
	*p = Packet{Kind: Kind(first >> 4), Size: size}
	switch {
	case p.Kind == Publish && p.readMessage(first, body), p.Kind == PingResp:
	case p.Kind == PubAck && len(body) >= 2:
		if p.ID = binary.BigEndian.Uint16(body); len(body) > 2 {
			p.Code = body[2]
		}
	case p.Kind == SubAck && len(body) > 3:
		p.Code = body[len(body)-1]
	case p.Kind == Kind(packets.DISCONNECT) && len(body) > 0:
		return false, fmt.Errorf("the broker ended the connection, with the code %#x", body[0])
	default:
		return false, errMalformed
	}
	return true, nil
}

func (p *Packet) readMessage(first byte, body []byte) (ok bool) {
	const duplicate, qos = 0x08, 0x06
	if len(body) < 2 {
		return false
	}
	end := 2 + int(binary.BigEndian.Uint16(body))
	if len(body) <= end {
		return false
	}
	p.Topic, p.Again, body = body[2:end], first&duplicate != 0, body[end:]
	if first&qos != 0 {
		if len(body) < 2 {
			return false
		}
		p.ID, body = binary.BigEndian.Uint16(body), body[2:]
	}
	p.Payload, ok = afterProperties(body)
	return ok
}

func afterProperties(body []byte) ([]byte, bool) {
	length, n := binary.Uvarint(body)
	if n <= 0 || length > uint64(len(body)-n) {
		return nil, false
	}
	return body[n+int(length):], true
}

func (c *Conn) send(packet io.WriterTo) {
	out := bytes.NewBuffer(c.out)
	_, _ = packet.WriteTo(out) // a Buffer does not fail
	c.out = out.Bytes()
}

// Subscribe asks for a filter's messages at QoS 1. Retained ones come only if the session lacked the subscription.
func (c *Conn) Subscribe(filter string) {
	const retainedIfNew = 1
	c.send(&packets.Subscribe{
		PacketID: 1, Properties: new(packets.Properties), Subscriptions: []packets.SubOptions{{Topic: filter, QoS: 1, RetainHandling: retainedIfNew}},
	})
}

// Acknowledge lets the broker forget a message.
func (c *Conn) Acknowledge(id uint16) {
	c.out = binary.BigEndian.AppendUint16(append(c.out, packets.PUBACK<<4, 2), id)
}

// Ping asks for a [PingResp], which shows that the broker has read all that came before.
func (c *Conn) Ping() { c.out = append(c.out, packets.PINGREQ<<4, 0) }

// Publish sends a message at QoS 1, unless it is too large for the broker.
func (c *Conn) Publish(id uint16, topic string, payload []byte) error {
	const qos1, longestHead = 0x02, 5
	size := 2 + len(topic) + 2 + 1 + len(payload)
	if size+longestHead > c.maxPacket {
		return fmt.Errorf("the message takes %d bytes, and the broker's limit is %d", size+longestHead, c.maxPacket)
	}
	out := binary.AppendUvarint(append(c.out, packets.PUBLISH<<4|qos1), uint64(size))
	out = append(binary.BigEndian.AppendUint16(out, uint16(len(topic))), topic...)
	c.out = append(append(binary.BigEndian.AppendUint16(out, id), 0), payload...)
	return nil
}

// Flush writes what waits to be sent.
func (c *Conn) Flush() error {
	_ = c.socket.SetWriteDeadline(time.Now().Add(AnswerTimeout)) // if the socket is closed, the write says so
	_, err := c.socket.Write(c.out)
	c.out = c.out[:0]
	return err
}
