package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/hwcache/hwcache/internal/data/mqtt"
	"github.com/hwcache/hwcache/internal/household/model"
)

// MQTTOptions say where and how to publish.
type MQTTOptions struct {
	URL       string      // mqtt://user:password@host:port, or mqtts for TLS
	Password  string      // in place of the URL's
	TLS       *tls.Config // nil trusts the system's authorities
	Topic     string      // what every topic of ours starts with
	Discovery string      // Home Assistant's discovery prefix; empty for no discovery
	Version   string      // of hwcache, for Home Assistant to show
	Control   bool        // the broker's clients may deny, permit and top up
	TopUp     int64       // the bytes of one top-up
}

// A broker is a destination that connects whenever something is to be published.
type broker struct {
	options  MQTTOptions
	endpoint mqtt.Broker
	node     string // stands for Topic where only letters, digits, _ and - may

	commands        chan command
	droppedCommands atomic.Int64

	mu      sync.Mutex
	session *session // the latest, which may have ended
}

var plainTopic = regexp.MustCompile(`^[\w-]+(/[\w-]+)*$`)

// MQTT returns a destination that publishes to a broker, which must speak MQTT 5.
func MQTT(options MQTTOptions) (Destination, error) {
	endpoint, err := mqtt.ParseBroker(options.URL, options.Password, options.TLS)
	if err != nil {
		return nil, err
	}
	for _, topic := range []string{options.Topic, cmp.Or(options.Discovery, options.Topic)} {
		if len(topic) > maxTopicBytes {
			return nil, fmt.Errorf("the topic %.40q... has %d bytes, and the limit is %d", topic, len(topic), maxTopicBytes)
		}
		if !plainTopic.MatchString(topic) {
			return nil, fmt.Errorf("the topic %q may have only letters, digits, _ and -, with / between its levels", topic)
		}
	}
	return &broker{
		options: options, endpoint: endpoint,
		node: strings.ReplaceAll(options.Topic, "/", "_"), commands: make(chan command, maxWaitingCommands),
	}, nil
}

func (b *broker) String() string { return b.endpoint.String() }
func (*broker) kind() string     { return "mqtt" }

func (b *broker) statusTopic() string         { return b.options.Topic + "/status" }
func (b *broker) stateTopic(id string) string { return b.options.Topic + "/devices/" + id }

func (b *broker) configTopic(id string) string {
	return b.options.Discovery + "/device/" + b.node + "/" + id + "/config"
}

func (b *broker) topicOf(m message) string {
	if m.automaton == "" {
		return b.options.Topic + "/alerts"
	}
	// Escaped, a name is one level of a topic and holds no wildcard.
	return b.options.Topic + "/sends/" + strings.ReplaceAll(url.QueryEscape(m.automaton), "+", "%20")
}

// clientID has 23 letters and digits, which is all that MQTT obliges a broker to take. With
// the same one each time, a new connection ends the old one, whose will then cannot come late.
func (b *broker) clientID() string {
	hash := sha256.Sum256([]byte(b.options.Topic))
	return "hwcache" + hex.EncodeToString(hash[:8])
}

func (b *broker) deliver(ctx context.Context, m message) error {
	s, err := b.connected(ctx)
	if err != nil {
		return err
	}
	return s.publish(ctx, &paho.Publish{Topic: b.topicOf(m), QoS: 1, Payload: m.body})
}

// maintain keeps a connection open, as that is what shows us to be online, and the devices' states fresh.
// It publishes them when a table changes, and at a steady pace for the sake of rates and counts.
func (b *broker) maintain(ctx context.Context, n *Notifier) {
	var changed <-chan struct{}
	if n.household {
		// These are the tables that a device's state shows. Rates and counts have no such signal, as they always change.
		signals, stop, err := model.FollowTables(n.cache, "Devices", "HouseholdMembers", "Allowances", "HouseholdRules", "Restrictions")
		defer stop()
		changed = signals
		if err != nil && ctx.Err() == nil {
			n.log.Warn("changes to devices will be published late", "error", err)
		}
	}
	if n.household && b.options.Control {
		var obeying sync.WaitGroup
		defer obeying.Wait()
		obeying.Go(func() { b.obeyCommands(ctx, n) })
	}
	for failures := 0; ; {
		err := b.refresh(ctx, n)
		if ctx.Err() != nil {
			return
		}
		n.tracker.setProblem(stateTask, err)
		if err != nil && !errors.As(err, new(refusal)) { // one refused topic must not slow the others
			failures++
			n.pause(ctx, backOff(failures))
			continue
		}
		failures = 0
		n.awaitStates(ctx, changed)
	}
}

// awaitStates returns when the states are next due: after the usual pause, or soon after a change.
func (n *Notifier) awaitStates(ctx context.Context, changed <-chan struct{}) {
	var soon <-chan time.Time
	for usual := n.after(statePause); ; {
		select {
		case <-changed:
			changed, soon = nil, n.after(changePause)
			continue
		case <-soon:
		case <-usual:
		case <-ctx.Done():
		}
		return
	}
}

func (b *broker) refresh(ctx context.Context, n *Notifier) error {
	s, err := b.connected(ctx)
	if err != nil || !n.household {
		return err
	}
	devices, err := readDevices(ctx, n.cache)
	if err != nil {
		return fmt.Errorf("reading the household's tables: %w", err)
	}
	return cmp.Or(b.publishDevices(ctx, s, devices), s.commandsRefused)
}

// publishDevices publishes what has changed, and clears the topics of devices that are gone.
// All of it is retained, so that Home Assistant finds it whenever it starts.
func (b *broker) publishDevices(ctx context.Context, s *session, devices []*device) (refused error) {
	payloads, topics := b.retainedOf(devices)
	gone := slices.DeleteFunc(s.retainedTopics(), func(topic string) bool { return payloads[topic] != "" || topic == b.statusTopic() })
	// Home Assistant must forget a device before its state goes, or it runs the templates on nothing.
	states := slices.DeleteFunc(slices.Clone(gone), isConfigTopic)
	configs := slices.DeleteFunc(gone, func(topic string) bool { return !isConfigTopic(topic) })
	for _, topic := range slices.Concat(topics, configs, states) {
		if err := s.retain(ctx, topic, payloads[topic]); errors.As(err, new(refusal)) {
			refused = cmp.Or(refused, err)
		} else if err != nil {
			return err
		}
	}
	return refused
}

func isConfigTopic(topic string) bool { return strings.HasSuffix(topic, "/config") }

// retainedOf returns the payloads that show devices, and their topics in order.
func (b *broker) retainedOf(devices []*device) (payloads map[string]string, topics []string) {
	payloads = map[string]string{}
	add := func(topic string, payload any) {
		encoded, _ := json.Marshal(payload) // it is made of strings, integers and booleans
		payloads[topic], topics = string(encoded), append(topics, topic)
	}
	for _, d := range devices {
		if b.options.Discovery != "" {
			add(b.configTopic(d.id()), b.discoveryOf(d))
		}
		add(b.stateTopic(d.id()), d)
	}
	return payloads, topics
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
	socket, err := b.endpoint.Dial(ctx)
	if err != nil {
		return nil, err
	}
	s, err := openSession(ctx, socket, b.takeCommand, &paho.Connect{
		ClientID: b.clientID(), Username: b.endpoint.User, UsernameFlag: b.endpoint.User != "",
		Password: []byte(b.endpoint.Password), PasswordFlag: b.endpoint.Password != "",
		WillMessage: &paho.WillMessage{Topic: b.statusTopic(), Payload: []byte("offline"), QoS: 1, Retain: true},
	})
	if err != nil {
		return nil, err
	}
	if b.options.Control { // before we show as online, which is when the switches can be used
		s.commandsRefused = s.listen(ctx, b.commandTopic("+"))
	}
	if err := s.retain(ctx, b.statusTopic(), "online"); err != nil {
		s.close()
		return nil, errors.New(err.Error()) // no refusal, as the message that waits is not at fault
	}
	s.listRetained(ctx, b.stateTopic("+"))
	if b.options.Discovery != "" {
		s.listRetained(ctx, b.configTopic("+"))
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
