package web

import (
	"fmt"
	"strconv"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

// A source encodes the events of one topic or select, each as an event field and a line of data.
// JSON escapes both CR and LF, either of which would end that line.
type source struct {
	label  []byte // the JSON member that tells it from the others
	schema *tuple.Schema
	keys   output.JSONKeys
	timed  bool // each row gets its time as "timestamp"
	buf    []byte
}

func newSource(label []byte, schema *tuple.Schema) *source {
	s := &source{label: label, schema: schema}
	if schema != nil {
		_, named := schema.Index("timestamp")
		s.keys, s.timed = output.NewJSONKeys(schema), !named
	}
	return s
}

// begin starts an event, in memory that the next one reuses.
func (s *source) begin(event string) []byte {
	return append(append(append(append(s.buf[:0], "event: "...), event...), "\ndata: {"...), s.label...)
}

func (s *source) start(resumed bool) []byte {
	event := strconv.AppendBool(append(s.begin("start"), `,"resumed":`...), resumed)
	if s.schema != nil {
		event = appendColumns(append(event, ','), s.schema)
	}
	return append(event, '}')
}

func (s *source) events(events cache.Events) []byte {
	kind, count := "sends", len(events.Sends)
	if events.Rows != nil {
		kind, count = "rows", events.Rows.Len()
	}
	event := fmt.Appendf(s.begin(kind), `,"seq":%d,"lost":%d`, events.Seq, events.Lost)
	if events.Snapshot {
		event = append(event, `,"snapshot":true`...)
	}
	event = append(append(append(event, `,"`...), kind...), `":[`...)
	for i := range count {
		if i > 0 {
			event = append(event, ',')
		}
		if events.Rows != nil {
			event = s.appendRow(event, events.Rows, i)
		} else {
			event = appendSendJSON(event, events.Sends[i])
		}
	}
	event = append(event, "]}"...)
	s.buf = event
	return event
}

func (s *source) appendRow(buf []byte, rows *tuple.Batch, row int) []byte {
	if !s.timed {
		return s.keys.AppendRow(buf, rows, row)
	}
	buf = output.AppendJSON(append(buf, `{"timestamp":`...), tuple.TstampValue(rows.Time(row)))
	brace := len(buf)
	buf = s.keys.AppendRow(buf, rows, row)
	buf[brace] = ','
	return buf
}

func appendSendJSON(buf []byte, send cache.Send) []byte {
	buf = output.AppendJSONSend(buf, send.Automaton, send.Time, send.Values)
	if send.Element {
		buf = fmt.Appendf(buf[:len(buf)-1], `,"element":true,"more":%t}`, send.More)
	}
	return buf
}

func (s *source) end(err error) []byte {
	event := s.begin("end")
	if err != nil {
		event = appendJSON(append(event, `,"error":`...), backend.Message(err))
	}
	return append(event, '}')
}
