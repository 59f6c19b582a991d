package notify

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

func TestPacketsAtTheBrokersLimits(t *testing.T) {
	const topic = "home/router/alerts"
	for _, test := range []struct {
		config  string
		largest int
		refusal string
	}{
		{"max_packet_size 1000", 1000 - 8 - len(topic), "takes 1001 bytes, and the broker's limit is 1000"},
		{"message_size_limit 1000", 1000, "finds 1001 bytes too many"},
	} {
		m := newMosquitto(t, test.config)
		to := m.destination("hunter2")
		defer to.close()
		m.check(to.deliver(m.ctx, message{body: make([]byte, test.largest)}))
		err := to.deliver(m.ctx, message{body: make([]byte, test.largest+1)})
		if !errors.As(err, new(refusal)) || !strings.Contains(err.Error(), test.refusal) || !to.(*broker).session.alive() {
			t.Errorf("with %s: %v", test.config, err)
		}
	}
}

func TestARefusedTopicHoldsUpNoOther(t *testing.T) {
	m := newMosquitto(t, "max_packet_size 1000") // less than a discovery message
	m.join(10, "tablet")
	m.connect("hunter2")
	m.watch().latest("home/router/devices/020000000010", "tablet")
	m.awaitLog("the broker's limit is 1000")
}

func TestABrokerThatLacksAFeatureIsNamed(t *testing.T) {
	for config, want := range map[string]string{"retain_available false": "must allow retained messages", "max_qos 0": "must allow QoS 1"} {
		m := newMosquitto(t, config)
		if err := m.destination("hunter2").deliver(m.ctx, message{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with %s: %v", config, err)
		}
	}
}

func TestOddAnswersToAConnect(t *testing.T) {
	connack := func(properties []byte) []byte {
		body := append(binary.AppendUvarint([]byte{0, 0}, uint64(len(properties))), properties...)
		return append(binary.AppendUvarint([]byte{packets.CONNACK << 4}, uint64(len(body))), body...)
	}
	text := func(property byte, length int) []byte {
		return append(binary.BigEndian.AppendUint16([]byte{property}, uint16(length)), bytes.Repeat([]byte("x"), length)...)
	}
	const overhead = 12 // of a large CONNACK with one text
	for _, test := range []struct {
		answer []byte
		want   string
	}{
		{[]byte{packets.CONNACK << 4, 2, 0, 1}, "the broker must speak MQTT 5"},
		{connack(text(packets.PropAuthMethod, 1)), "<nil>"},
		{connack(text(packets.PropReasonString, 64<<10-overhead)), "<nil>"},
		{connack(text(packets.PropReasonString, 64<<10-overhead+1)), "a packet of 65537 bytes, and the limit is 65536"},
		{bytes.Repeat([]byte{0xff}, 8), "does not speak MQTT"},
	} {
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, theirs) }()
		go func() { _, _ = theirs.Write(test.answer) }()
		s, err := openSession(t.Context(), ours, func(command) {}, new(paho.Connect))
		if !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
		if err == nil {
			s.close()
		}
		theirs.Close()
	}
}

func TestLimitsOfMQTTOptions(t *testing.T) {
	long := func(n int) string { return strings.Repeat("x", n) }
	for _, test := range []struct {
		with  func(int) MQTTOptions
		limit int
	}{
		{func(n int) MQTTOptions { return MQTTOptions{URL: "mqtt://127.0.0.1", Topic: long(n)} }, 200},
		{func(n int) MQTTOptions { return MQTTOptions{URL: "mqtt://127.0.0.1", Topic: "t", Discovery: long(n)} }, 200},
		{func(n int) MQTTOptions { return MQTTOptions{URL: "mqtt://u@127.0.0.1", Topic: "t", Password: long(n)} }, 65535},
	} {
		_, at := MQTT(test.with(test.limit))
		_, past := MQTT(test.with(test.limit + 1))
		if text := fmt.Sprint(past); at != nil || !strings.Contains(text, fmt.Sprint(test.limit+1)) || !strings.Contains(text, fmt.Sprint(test.limit)) {
			t.Errorf("at %d: %v; past it: %v", test.limit, at, past)
		}
	}
}
