package wire

import "github.com/hwcache/hwcache/tuple"

// The notifications that a server sends.
const (
	NoteEvents  = "events"  // [subscription, events]
	NoteEnd     = "end"     // [subscription, error or nil]
	NoteClosing = "closing" // [error]
)

// Send is what one call of GAPL's send reports, or one element of a window that it sent.
type Send struct {
	Automaton     string
	Time          tuple.Time
	Values        []tuple.Value
	Element, More bool
}

// Events is a run of rows or of sends with consecutive sequence numbers.
type Events struct {
	Seq, Lost uint64
	Snapshot  bool
	Rows      *tuple.Batch
	Sends     []Send
}

// AppendEvents appends an events notification.
func AppendEvents(b []byte, subscription uint64, events *Events, typed bool) []byte {
	b = AppendUint(AppendNotification(b, NoteEvents, 2), subscription)
	b = AppendMap(b, 3+count(events.Snapshot)+count(events.Rows != nil && !typed))
	b = AppendUint(appendStr(b, "seq"), events.Seq)
	b = AppendUint(appendStr(b, "lost"), events.Lost)
	if events.Snapshot {
		b = AppendBool(appendStr(b, "snapshot"), true)
	}
	if events.Rows == nil {
		b = AppendArray(appendStr(b, "sends"), len(events.Sends))
		for i := range events.Sends {
			b = appendSend(b, &events.Sends[i])
		}
		return b
	}
	if !typed {
		b = AppendArray(appendStr(b, "times"), events.Rows.Len())
		for row := range events.Rows.Len() {
			b = AppendTime(b, events.Rows.Time(row))
		}
	}
	return AppendRows(appendStr(b, "rows"), events.Rows, typed)
}

func count(present bool) int {
	if present {
		return 1
	}
	return 0
}

func appendSend(b []byte, send *Send) []byte {
	b = AppendMap(b, 3+2*count(send.Element))
	b = AppendText(appendStr(b, "automaton"), send.Automaton)
	b = AppendTime(appendStr(b, "time"), send.Time)
	b = AppendValues(appendStr(b, "values"), send.Values)
	if send.Element {
		b = AppendBool(appendStr(b, "element"), true)
		b = AppendBool(appendStr(b, "more"), send.More)
	}
	return b
}

// Events reads the second param of an events notification whose rows are typed.
// Nothing in the result is borrowed.
func (d *Decoder) Events(columns []string) Events {
	var events Events
	for range d.Map() {
		switch string(d.Bytes()) {
		case "seq":
			events.Seq = d.Uint()
		case "lost":
			events.Lost = d.Uint()
		case "snapshot":
			events.Snapshot = d.Bool()
		case "rows":
			events.Rows = d.Batch(nil, columns)
		case "sends":
			events.Sends = d.sends()
		default:
			d.Raw()
		}
	}
	return events
}

func (d *Decoder) sends() []Send {
	sends := make([]Send, d.bounded(d.Array(), MaxValues, "sends in a frame"))
	var automaton string
	for i := range sends {
		send := &sends[i]
		for range d.Map() {
			switch string(d.Bytes()) {
			case "automaton":
				if name := d.Bytes(); string(name) != automaton {
					automaton = string(name)
				}
				send.Automaton = automaton
			case "time":
				send.Time = d.Time()
			case "values":
				send.Values = d.Values()
			case "element":
				send.Element = d.Bool()
			case "more":
				send.More = d.Bool()
			default:
				d.Raw()
			}
		}
	}
	return sends
}
