package notify

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// A message is an alert or a send, ready to go.
type message struct {
	id        string // the same at each attempt, so that a receiver can drop a repeat
	automaton string // empty for a row of Alerts
	body      []byte // JSON
	link      string // to the page of the dashboard that it is about, if a phone could open that
}

// A summary is what a person is shown of a message.
type summary struct{ Kind, Message, Who string }

func (m message) summary() (s summary) {
	_ = json.Unmarshal(m.body, &s) // only a row of Unsent that someone has edited could fail, and it then has no text
	return s
}

// pageOf returns the fragment that opens the dashboard's page about a who.
func pageOf(who string) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	if name, ok := strings.CutPrefix(who, model.Person("")); ok {
		return "#/people/" + escape(name)
	}
	if mac, err := net.ParseMAC(who); err == nil {
		return "#/devices/" + mac.String()
	}
	return "#/alerts"
}

func testMessage(now time.Time) message {
	id := rand.Text()[:idLength]
	return message{id: id, body: encode(object{
		"id": id, "kind": "test", "time": now.UTC().Format(time.RFC3339), "message": "This is a test from hwcache. Alerts will arrive here.",
	})}
}

// idLength is in characters of base 32, which makes 130 bits.
const idLength = 26

// alertMessage makes an object of a row whose first columns are its number and its time.
//
// Numbers start again in each data folder, so the id is a hash of both. Otherwise
// a receiver would take another server's alert for a repeat, and drop it.
func alertMessage(rows *tuple.Batch, row int) message {
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %d", rows.Int(row, 0), rows.Bits(row, 1)))
	id := base32.StdEncoding.EncodeToString(hash[:])[:idLength]
	body := fmt.Appendf(nil, `{"id":"%s"`, id)
	for column := range rows.Schema().Len() {
		body = output.AppendJSONString(append(body, ','), rows.Schema().Column(column).Name)
		body = output.AppendJSON(append(body, ':'), rows.Value(row, column))
	}
	return message{id: id, body: append(body, '}')}
}

// sendMessage adds to a send's usual JSON the keys that every alert has.
func sendMessage(send cache.Send) message {
	id, words := rand.Text()[:idLength], []string{send.Automaton + ":"}
	for _, value := range send.Values {
		words = append(words, value.String())
	}
	body := output.AppendJSONString(fmt.Appendf(nil, `{"id":"%s","kind":"send","message":`, id), strings.Join(words, " "))
	usual := output.AppendJSONSend(nil, send.Automaton, send.Time, send.Values)
	return message{id: id, automaton: send.Automaton, body: append(append(body, ','), usual[1:]...)}
}
