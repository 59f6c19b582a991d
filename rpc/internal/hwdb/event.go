package hwdb

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/hwcache/hwcache/rpc/internal/srpc"
	"github.com/hwcache/hwcache/tuple"
)

// libcacheService is the service on which every program linked with libcache takes its events.
const libcacheService = "autozone"

// Events turns the sends of one automaton into messages for its client.
type Events struct {
	id    string
	limit int // of a message

	// The rows of a window that have yet to be sent.
	heading, rows  []byte
	columns, count int
}

// NewEvents returns the writer for an automaton whose client offers the given service.
func NewEvents(id, service string) *Events {
	if service == libcacheService {
		return &Events{id: id, limit: maxLibcacheEvent}
	}
	return &Events{id: id, limit: srpc.MaxMessage}
}

// Append takes a row, and appends the messages that are now complete. more says
// that the row is an element of a window, and not its last. Text is cut if the row would not fit.
func (e *Events) Append(messages [][]byte, values []tuple.Value, more bool) ([][]byte, error) {
	var heading []byte
	for i, v := range values {
		heading = appendField(heading, "c"+strconv.Itoa(i)+":"+TypeName(v.Type()))
	}
	heading = append(heading, '\n')
	row := eventRow(values, e.limit)
	for limit := len(row); e.size(len(values), 1, len(heading)+len(row)) > e.limit; row = eventRow(values, limit) {
		limit = limit * 7 / 8
		if limit <= len(ellipsis) {
			return messages, fmt.Errorf("a send of %d values does not fit the %d bytes that the client can take", len(values), e.limit)
		}
	}
	if e.count > 0 && (!bytes.Equal(heading, e.heading) || e.size(e.columns, e.count+1, len(heading)+len(e.rows)+len(row)) > e.limit) {
		messages = append(messages, e.take())
	}
	e.heading, e.columns, e.rows, e.count = heading, len(values), append(e.rows, row...), e.count+1
	if !more || len(e.rows) > fullEvent {
		messages = append(messages, e.take())
	}
	return messages, nil
}

func eventRow(values []tuple.Value, textLimit int) (row []byte) {
	for _, v := range values {
		if v.Type() == tuple.String {
			row = appendField(row, clean(v.Text(), textLimit))
		} else {
			row = appendField(row, format(v, 2))
		}
	}
	return append(row, '\n')
}

// size returns the size of a message with the given body, and its NUL.
func (e *Events) size(columns, rows, body int) int {
	return len(appendHead(nil, Success, e.id, columns, rows)) + body + 1
}

func (e *Events) take() []byte {
	message := append(append(appendHead(nil, Success, e.id, e.columns, e.count), e.heading...), e.rows...)
	e.rows, e.count = e.rows[:0], 0
	return append(message, 0)
}

// Fault returns the last message of an automaton that failed. phase is "initialization" or "behavior".
func Fault(phase, reason string, line int) []byte {
	before, after := phase+" execution error: cache: ", fmt.Sprintf(" near line %d\n", line)
	message := appendHead(nil, faulted, before+clean(reason, maxFaultMessage-len(before)-len(after))+after, 0, 0)
	message[len(message)-1] = 0 // the original ends this one message with a NUL in place of the newline
	return message
}
