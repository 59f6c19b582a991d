// Package mqtt reaches a broker that speaks MQTT 5. [ParseBroker] reads its URL, and [Broker.Connect] opens a [Conn].
//
// A Conn is for streams of messages. Unlike a general client it starts no goroutine, allocates nothing for a
// message, and leaves it to its caller when to acknowledge, so that thousands can go in one write.
//
// No error of this package holds a password.
package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/eclipse/paho.golang/packets"
)

// MaxStringBytes is MQTT's limit for a topic, a user or a password.
const MaxStringBytes = 1<<16 - 1

// A Broker is an address, and what it takes to be let in.
type Broker struct {
	User, Password string

	scheme, address string
	trust           *tls.Config
}

// ParseBroker reads mqtt://user:password@host:port, or mqtts for TLS. A password
// that is not empty replaces the URL's. A nil config trusts the system's authorities.
func ParseBroker(text, password string, trust *tls.Config) (Broker, error) {
	ports := map[string]string{"mqtt": "1883", "mqtts": "8883"}
	address, err := url.Parse(text)
	if err != nil || ports[address.Scheme] == "" || address.Hostname() == "" ||
		strings.TrimPrefix(address.Path, "/")+address.RawQuery+address.Fragment != "" {
		return Broker{}, errors.New("expected a URL such as mqtt://host or mqtts://user@host:8883") // Parse's error would quote the password
	}
	inURL, _ := address.User.Password()
	b := Broker{
		User: address.User.Username(), Password: cmp.Or(password, inURL), scheme: address.Scheme, trust: trust,
		address: net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), ports[address.Scheme])),
	}
	if b.Password != "" && b.User == "" {
		return Broker{}, errors.New("a password needs a user, as in mqtt://user@host")
	}
	if size := max(len(b.Password), len(b.User)); size > MaxStringBytes {
		return Broker{}, fmt.Errorf("the user or the password has %d bytes, and MQTT's limit is %d", size, MaxStringBytes)
	}
	return b, nil
}

// String returns the URL without its user and password.
func (b Broker) String() string { return b.scheme + "://" + b.address }

// Dial opens a socket, on which nothing of MQTT has been said.
func (b Broker) Dial(ctx context.Context) (net.Conn, error) {
	if b.scheme == "mqtts" {
		return (&tls.Dialer{Config: b.trust}).DialContext(ctx, "tcp", b.address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", b.address)
}

// ErrOldBroker is the error for a broker that speaks only MQTT 3.
var ErrOldBroker = errors.New("the broker must speak MQTT 5")

// Refusal explains the code of a CONNACK, if it is one that a user can do something about. Otherwise it returns nil.
func Refusal(code byte) error {
	switch code {
	case packets.ConnackNotAuthorized, packets.ConnackBadUsernameOrPassword:
		return errors.New("the broker refused the user or the password")
	case packets.ConnackUnsupportedProtocolVersion:
		return ErrOldBroker
	case packets.ConnackRetainNotSupported:
		return errors.New("the broker must allow retained messages")
	case packets.ConnackQoSNotSupported:
		return errors.New("the broker must allow QoS 1")
	default:
		return nil
	}
}

// CheckFilter returns why text cannot be subscribed to, or nil.
func CheckFilter(text string) error {
	if text == "" || len(text) > MaxStringBytes || !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fmt.Errorf("a topic is from 1 to %d bytes of UTF-8", MaxStringBytes)
	}
	levels := strings.Split(text, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return errors.New("+ stands for one whole level of a topic, and # for all the last ones, as in sensors/+/state or sensors/#")
		}
	}
	return nil
}

// CheckTopic returns why text cannot be published to, or nil.
func CheckTopic(text string) error {
	if strings.ContainsAny(text, "+#") {
		return errors.New("a topic to publish to cannot have + or #")
	}
	return CheckFilter(text)
}
