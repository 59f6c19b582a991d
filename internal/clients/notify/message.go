package notify

import (
	"crypto/rand"
	"fmt"
	"strconv"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// A message is an alert or a send, ready to go.
type message struct {
	id        string // the same at each attempt, so that a receiver can drop a repeat
	automaton string // empty for a row of Alerts
	body      []byte // JSON
}

// alertMessage makes an object of a row whose first column is its id.
func alertMessage(rows *tuple.Batch, row int) message {
	id := strconv.FormatInt(rows.Int(row, 0), 10)
	body := fmt.Appendf(nil, `{"id":"%s"`, id)
	for column := 1; column < rows.Schema().Len(); column++ {
		body = output.AppendJSONString(append(body, ','), rows.Schema().Column(column).Name)
		body = output.AppendJSON(append(body, ':'), rows.Value(row, column))
	}
	return message{id: id, body: append(body, '}')}
}

// sendMessage adds to a send's usual JSON the keys that every alert has.
func sendMessage(send clients.Send) message {
	id, sentence := rand.Text(), send.Automaton+":"
	for _, value := range send.Values {
		sentence += " " + value.String()
	}
	body := output.AppendJSONString(fmt.Appendf(nil, `{"id":"%s","kind":"send","message":`, id), sentence)
	usual := output.AppendJSONSend(nil, send.Automaton, send.Time, send.Values)
	return message{id: id, automaton: send.Automaton, body: append(append(body, ','), usual[1:]...)}
}
