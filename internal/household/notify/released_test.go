package notify

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/compat"
)

// leaves returns a fact for each value in a JSON object, so that a later release may add keys.
func leaves(t *testing.T, path, text string) (facts []string) {
	var object map[string]json.RawMessage
	if !strings.HasPrefix(text, "{") {
		return []string{path + " = " + text}
	} else if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		facts = append(facts, leaves(t, path+" ."+key, string(object[key]))...)
	}
	return facts
}

// everyType sends a value of each.
const everyType = "subscribe e to UserEvents; behavior { send(e.logdata, 9007199254740993, 31.5, true, e.tstamp); }"

// withoutChance puts ID for a message's id, and TIME for the time of a row.
func (h *home) withoutChance(text, body, table string) string {
	var message struct{ ID, Kind, Time string }
	h.check(json.Unmarshal([]byte(body), &message))
	if len(message.ID) != 26 || strings.Trim(message.ID, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") != "" {
		h.Errorf("the id is %q", message.ID)
	}
	rowTime := h.exec("select max(tstamp) from " + table)
	// A send has the time at which its automaton ran. Each row that was stamped since the event's moved that on by a nanosecond.
	if second, _, _ := strings.Cut(rowTime, "."); message.Kind == "send" && strings.HasPrefix(message.Time, second) {
		text = strings.Replace(text, `"time":"`+message.Time, `"time":"`+rowTime, 1)
	}
	return strings.NewReplacer(message.ID, "ID", rowTime, "TIME").Replace(text)
}

func TestReleasedWebhook(t *testing.T) {
	h := newHook(t)
	h.save("sender", everyType)
	h.start("sender")
	var facts []string
	take := func(what, table string) {
		p := h.next()
		facts = append(facts, leaves(t, what, h.withoutChance(p.body, p.body, table))...)
		for _, name := range []string{"Authorization", "Content-Type", "Idempotency-Key", "User-Agent"} {
			facts = append(facts, "header "+name+": "+h.withoutChance(p.header.Get(name), p.body, table))
		}
	}
	h.join(10, "tablet")
	take("alert", "Alerts")
	h.say("text")
	take("send", "UserEvents")
	for _, name := range []string{"Notifiers", "Unsent"} {
		table, _ := h.cache.Table(name)
		for _, column := range table.Schema.Columns() {
			facts = append(facts, fmt.Sprint("column ", name, ".", column.Name, " ", column.Type))
		}
	}
	compat.Hold(t, "testdata/webhook.txt", facts)
}

func TestReleasedMQTT(t *testing.T) {
	m := newMosquitto(t)
	m.join(10, "tablet")
	m.exec("insert into Devices (macaddr) values ('vpn')")
	m.exec("insert into Allowances values ('192.168.1.10', 9000, 'day')")
	m.exec("insert into Flows values (6, '203.0.113.1', 443, '192.168.1.10', 1, 1, 2000)")
	m.tick(2)
	m.exec("insert into HouseholdRequests values ('save')")
	m.save("my sender", everyType)
	m.connect("hunter2", "my sender")
	m.await("the first states go", func() bool { return m.pauses.has(statePause) })
	w := m.watch() // it is late, so it has only what is retained

	var facts []string
	for _, topic := range []string{
		"home/router/status", "home/router/devices/household", "home/router/devices/020000000010", "home/router/devices/x76706e",
		"homeassistant/device/home_router/020000000010/config",
	} {
		facts = append(facts, leaves(t, "retained "+topic, w.latest(topic, "n"))...)
	}
	m.join(11, "phone")
	m.say("text")
	for topic, table := range map[string]string{"home/router/alerts": "Alerts", "home/router/sends/my%20sender": "UserEvents"} {
		body := w.latest(topic, "id")
		facts = append(facts, leaves(t, topic, m.withoutChance(body, body, table))...)
	}
	m.stopNotifier()
	facts = append(facts, "will "+w.latest("home/router/status", "off"), "client id "+m.destination("").(*broker).clientID())
	compat.Hold(t, "testdata/mqtt.txt", facts)
}
