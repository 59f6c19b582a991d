package notify

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	"github.com/hwcache/hwcache/internal/data/mqtt"
)

// A session is one connection to a broker. The broker keeps nothing of it afterwards but what is
// retained: a message that was not acknowledged is sent afresh in the next.
type session struct {
	socket    net.Conn
	client    *paho.Client
	maxPacket int               // that the broker takes; the library does not look, and the broker would hang up
	retained  map[string]string // the payloads that the broker holds, by topic; once it is open, only maintain uses it

	takeCommand     func(command)
	commandsRefused error // why the broker passes on no commands, if it has said so

	mu        sync.Mutex
	oldTopics []string // topics that the broker held from earlier sessions
}

// unknownPayload differs from any that is published.
const unknownPayload = "?"

// openSession takes over the socket, and adds to hello what every session asks for.
func openSession(ctx context.Context, socket net.Conn, takeCommand func(command), hello *paho.Connect) (*session, error) {
	s := &session{socket: socket, takeCommand: takeCommand, maxPacket: math.MaxInt32, retained: map[string]string{}}
	s.client = paho.NewClient(paho.ClientConfig{
		Conn:              packets.NewThreadSafeConn(&checkedConn{Conn: socket, from: bufio.NewReader(socket)}),
		PacketTimeout:     attemptTimeout,
		AuthHandler:       noAuth{},
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){s.receive},
	})
	hello.CleanStart, hello.KeepAlive = true, keepAlive
	hello.Properties = &paho.ConnectProperties{ReceiveMaximum: new(uint16(64)), MaximumPacketSize: new(uint32(maxReplyBytes)), RequestProblemInfo: true}
	answer, err := s.client.Connect(ctx, hello)
	switch {
	case answer != nil && mqtt.Refusal(answer.ReasonCode) != nil:
		return nil, mqtt.Refusal(answer.ReasonCode)
	case err != nil:
		return nil, err
	case answer.Properties != nil && answer.Properties.MaximumPacketSize != nil:
		s.maxPacket = int(min(*answer.Properties.MaximumPacketSize, math.MaxInt32))
	}
	return s, nil
}

// noAuth stands in for extended authentication, which we never ask for. With no handler, the library panics if a broker names a method.
type noAuth struct{}

func (noAuth) Authenticate(*paho.Auth) *paho.Auth { return new(paho.Auth) }
func (noAuth) Authenticated()                     {}

// A checkedConn looks at the head of each packet before the library does, which would allocate whatever size it claims.
type checkedConn struct {
	net.Conn
	from *bufio.Reader
	left int // of the current packet
}

func (c *checkedConn) Read(p []byte) (n int, err error) {
	if c.left == 0 {
		if c.left, err = c.nextSize(); err != nil {
			return 0, err
		}
	}
	n, err = c.from.Read(p[:min(len(p), c.left)])
	c.left -= n
	return n, err
}

func (c *checkedConn) nextSize() (int, error) {
	const longestHead = 5
	for length := 2; length <= longestHead; length++ {
		head, err := c.from.Peek(length)
		if err != nil {
			return 0, err
		}
		switch body, read := binary.Uvarint(head[1:]); {
		case read == 0:
		case head[0]>>4 == packets.CONNACK && body == 2: // with no room for properties, it is that of 3.1.1
			return 0, mqtt.ErrOldBroker
		case length+int(body) > maxReplyBytes:
			return 0, fmt.Errorf("the broker sent a packet of %d bytes, and the limit is %d", length+int(body), maxReplyBytes)
		default:
			return length + int(body), nil
		}
	}
	return 0, errors.New("the other end does not speak MQTT")
}

func (s *session) alive() bool {
	select {
	case <-s.client.Done():
		return false
	default:
		return true
	}
}

func (s *session) close() {
	s.socket.Close()
	<-s.client.Done()
}

// listRetained subscribes to find stale topics to clear. That is optional, so a refusal is ignored.
// No Local would spare the echoes, but some brokers then hide what an earlier session retained.
func (s *session) listRetained(ctx context.Context, filter string) {
	_, _ = s.client.Subscribe(ctx, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: filter}}})
}

// listen subscribes to commands, but not to a retained one, which would be carried out again at each connection.
func (s *session) listen(ctx context.Context, filter string) error {
	const sendNoRetained = 2
	if _, err := s.client.Subscribe(ctx, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: filter, QoS: 1, RetainHandling: sendNoRetained}}}); err != nil {
		return refusal{fmt.Errorf("the broker does not let this user subscribe to %s, so switches and buttons do nothing", filter)}
	}
	return nil
}

func (s *session) receive(got paho.PublishReceived) (bool, error) {
	if p := got.Packet; strings.HasSuffix(p.Topic, "/set") {
		if !p.Retain && len(p.Payload) > 0 { // an empty one only clears a retained one
			s.takeCommand(command{p.Topic, string(p.Payload)})
		}
		return true, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if got.Packet.Retain && len(s.oldTopics) < maxOldTopics {
		s.oldTopics = append(s.oldTopics, got.Packet.Topic)
	}
	return true, nil
}

// retainedTopics returns those that the broker is known to hold.
func (s *session) retainedTopics() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range s.oldTopics {
		s.retained[topic] = cmp.Or(s.retained[topic], unknownPayload)
	}
	s.oldTopics = nil
	return slices.Sorted(maps.Keys(s.retained))
}

// packetSize is that of a PUBLISH with QoS 1 and no properties.
func packetSize(p *paho.Publish) int {
	body := 2 + len(p.Topic) + 2 + 1 + len(p.Payload)
	return 1 + len(binary.AppendUvarint(nil, uint64(body))) + body
}

// publish ends the session if the broker does not answer.
func (s *session) publish(ctx context.Context, p *paho.Publish) error {
	if len(p.Topic) > mqtt.MaxStringBytes {
		return refusal{fmt.Errorf("the topic %.80s... has %d bytes, and MQTT's limit is %d", p.Topic, len(p.Topic), mqtt.MaxStringBytes)}
	}
	if size := packetSize(p); size > s.maxPacket {
		return refusal{fmt.Errorf("a packet for %s takes %d bytes, and the broker's limit is %d", p.Topic, size, s.maxPacket)}
	}
	ctx, cancel := detach(ctx, attemptTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.socket.Close() })() // no context interrupts the client's writes
	answer, err := s.client.Publish(ctx, p)
	switch {
	case err == nil:
		return nil
	case answer == nil:
		s.close()
		return describe(err)
	case answer.ReasonCode == packets.PubackNotAuthorized:
		return fmt.Errorf("the broker does not let this user publish to %s", p.Topic)
	case answer.ReasonCode == packets.DisconnectPacketTooLarge: // not a code of PUBACK, but Mosquitto's message_size_limit gives it
		return refusal{fmt.Errorf("the broker finds %d bytes too many for %s", len(p.Payload), p.Topic)}
	case answer.ReasonCode == packets.PubackTopicNameInvalid, answer.ReasonCode == packets.PubackPayloadFormatInvalid:
		return refusal{err}
	default:
		return err
	}
}

// retain has the broker keep a payload, unless it has it already. An empty one clears the topic.
func (s *session) retain(ctx context.Context, topic, payload string) error {
	if s.retained[topic] == payload {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.publish(ctx, &paho.Publish{Topic: topic, QoS: 1, Retain: true, Payload: []byte(payload)}); err != nil {
		return err
	}
	s.retained[topic] = payload
	if payload == "" {
		delete(s.retained, topic)
	}
	return nil
}
