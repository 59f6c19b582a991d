package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

// MQTTOptions say where and how to publish.
type MQTTOptions struct {
	URL       string      // mqtt://user:password@host:port, or mqtts for TLS
	Password  string      // in place of the URL's
	TLS       *tls.Config // nil trusts the system's authorities
	Topic     string      // what every topic of ours starts with
	Discovery string      // Home Assistant's discovery prefix; empty for no discovery
	Version   string      // of hwcache, for Home Assistant to show
}

// A broker is a destination that connects whenever something is to be published.
type broker struct {
	options MQTTOptions
	scheme  string
	address string
	user    string
	node    string // stands for Topic where only letters, digits, _ and - may

	mu      sync.Mutex
	session *session // the latest, which may have ended
}

var plainTopic = regexp.MustCompile(`^[\w-]+(/[\w-]+)*$`)

// MQTT returns a destination that publishes to a broker, which must speak MQTT 5.
func MQTT(options MQTTOptions) (Destination, error) {
	ports := map[string]string{"mqtt": "1883", "mqtts": "8883"}
	address, err := url.Parse(options.URL)
	if err != nil || ports[address.Scheme] == "" || address.Hostname() == "" ||
		strings.TrimPrefix(address.Path, "/")+address.RawQuery+address.Fragment != "" {
		return nil, errors.New("expected a URL such as mqtt://host or mqtts://user@host:8883") // Parse's error would quote the password
	}
	for _, topic := range []string{options.Topic, cmp.Or(options.Discovery, options.Topic)} {
		if !plainTopic.MatchString(topic) {
			return nil, fmt.Errorf("the topic %q may have only letters, digits, _ and -, with / between its levels", topic)
		}
	}
	password, _ := address.User.Password()
	options.Password = cmp.Or(options.Password, password)
	if options.Password != "" && address.User.Username() == "" {
		return nil, errors.New("a password needs a user, as in mqtt://user@host")
	}
	return &broker{
		options: options, scheme: address.Scheme, user: address.User.Username(),
		address: net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), ports[address.Scheme])),
		node:    strings.ReplaceAll(options.Topic, "/", "_"),
	}, nil
}

func (b *broker) String() string      { return b.scheme + "://" + b.address }
func (*broker) kind() string          { return "mqtt" }
func (b *broker) statusTopic() string { return b.options.Topic + "/status" }

func (b *broker) deliver(ctx context.Context, m message) error {
	s, err := b.connected(ctx)
	if err != nil {
		return err
	}
	topic := b.options.Topic + "/alerts"
	if m.automaton != "" {
		topic = b.options.Topic + "/sends/" + topicLevel(m.automaton)
	}
	return s.publish(ctx, &paho.Publish{Topic: topic, QoS: 1, Payload: m.body})
}

// topicLevel escapes a name, so that it is one level of a topic and holds no wildcard.
func topicLevel(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

// attend keeps a connection open, as that is what shows us to be online, and the devices' states fresh.
func (b *broker) attend(ctx context.Context, n *Notifier) {
	for failures := 0; ; {
		err := b.refresh(ctx, n)
		if ctx.Err() != nil {
			return
		}
		n.ledger.setProblem(stateLane, err)
		wait := statePause
		if failures++; err == nil {
			failures = 0
		} else {
			wait = backOff(failures)
		}
		n.pause(ctx, wait)
	}
}

func (b *broker) refresh(ctx context.Context, n *Notifier) error {
	s, err := b.connected(ctx)
	if err != nil || !n.household {
		return err
	}
	devices, err := readDevices(ctx, n.client)
	if err != nil {
		return fmt.Errorf("reading the household's tables: %w", err)
	}
	return b.publishDevices(ctx, s, devices)
}

func (b *broker) connected(ctx context.Context) (*session, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.session != nil && b.session.alive() {
		return b.session, nil
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	s, err := b.connect(ctx)
	if err != nil {
		return nil, describe(err)
	}
	b.session = s
	return s, nil
}

func (b *broker) connect(ctx context.Context) (*session, error) {
	dial := new(net.Dialer).DialContext
	if b.scheme == "mqtts" {
		dial = (&tls.Dialer{Config: b.options.TLS}).DialContext
	}
	socket, err := dial(ctx, "tcp", b.address)
	if err != nil {
		return nil, err
	}
	s := &session{socket: socket, retained: map[string]string{}, discovered: map[string]bool{}}
	s.client = paho.NewClient(paho.ClientConfig{
		Conn:              packets.NewThreadSafeConn(socket),
		PacketTimeout:     attemptTimeout,
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){s.receive},
	})
	answer, err := s.client.Connect(ctx, &paho.Connect{
		// With the same id each time, a new connection ends the old one, whose will then cannot come late.
		ClientID: "hwcache-" + b.node, CleanStart: true, KeepAlive: keepAlive,
		Username: b.user, UsernameFlag: b.user != "",
		Password: []byte(b.options.Password), PasswordFlag: b.options.Password != "",
		WillMessage: &paho.WillMessage{Topic: b.statusTopic(), Payload: []byte("offline"), QoS: 1, Retain: true},
		Properties:  &paho.ConnectProperties{ReceiveMaximum: new(uint16(64)), MaximumPacketSize: new(uint32(maxReplyBytes)), RequestProblemInfo: true},
	})
	if answer != nil && (answer.ReasonCode == packets.ConnackNotAuthorized || answer.ReasonCode == packets.ConnackBadUsernameOrPassword) {
		return nil, errors.New("the broker refused the user or the password")
	} else if err != nil {
		return nil, err
	}
	if err := s.retain(ctx, b.statusTopic(), "online"); err != nil {
		s.close()
		return nil, err
	}
	if b.options.Discovery != "" {
		// This only finds what to tidy away, so a broker may refuse it.
		_, _ = s.client.Subscribe(ctx, &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: b.configTopic("+")}}})
	}
	return s, nil
}

// close hangs up without a goodbye, so that the broker publishes the will.
func (b *broker) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.session != nil {
		b.session.close()
	}
}

// A session is one connection to a broker.
type session struct {
	socket   net.Conn
	client   *paho.Client
	retained map[string]string // what it has published, by topic; after connect, only attend uses it

	mu         sync.Mutex
	discovered map[string]bool // the discovery topics of ours that the broker held when it began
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

func (s *session) receive(got paho.PublishReceived) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if got.Packet.Retain && len(s.discovered) < maxDiscovered {
		s.discovered[got.Packet.Topic] = true
	}
	return true, nil
}

func (s *session) takeDiscovered() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	topics := s.discovered
	s.discovered = map[string]bool{}
	return topics
}

// publish ends the session if the broker does not answer.
func (s *session) publish(ctx context.Context, p *paho.Publish) error {
	ctx, cancel := lasting(ctx, attemptTimeout)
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
	case answer.ReasonCode == packets.PubackTopicNameInvalid, answer.ReasonCode == packets.PubackPayloadFormatInvalid:
		return refusal{err}
	default:
		return err
	}
}

// retain has the broker keep a payload, unless it has it already. An empty one clears the topic.
func (s *session) retain(ctx context.Context, topic, payload string) error {
	if known, ok := s.retained[topic]; ok && known == payload {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.publish(ctx, &paho.Publish{Topic: topic, QoS: 1, Retain: true, Payload: []byte(payload)}); err != nil {
		return err
	}
	if s.retained[topic] = payload; payload == "" {
		delete(s.retained, topic)
	}
	return nil
}
