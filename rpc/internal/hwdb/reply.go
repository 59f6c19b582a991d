package hwdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// A Status is the first field of a reply.
type Status int

// The statuses.
const (
	Success          Status = 0
	Error            Status = 1
	CreateFailed     Status = 2
	InsertFailed     Status = 3
	SelectFailed     Status = 8
	UpdateFailed     Status = 13
	RegisterFailed   Status = 14
	UnregisterFailed Status = 15
	DeleteFailed     Status = 16
	faulted          Status = 100
)

// FailureOf returns the status with which a kind of statement, such as "insert", fails.
func FailureOf(kind string) Status {
	if status, ok := failureOfKind[kind]; ok {
		return status
	}
	return Error
}

var failureOfKind = map[string]Status{
	"create": CreateFailed, "insert": InsertFailed, "select": SelectFailed, "update": UpdateFailed,
	"register": RegisterFailed, "unregister": UnregisterFailed, "delete": DeleteFailed,
}

// String returns the message that goes with a status.
func (s Status) String() string {
	switch s {
	case Success:
		return "Success"
	case CreateFailed:
		return "Create_failed"
	case InsertFailed:
		return "Insert_failed"
	case SelectFailed:
		return "Select_failed"
	case UpdateFailed:
		return "Update_failed"
	case RegisterFailed:
		return "Register_failed"
	case UnregisterFailed:
		return "Unregister_failed"
	case DeleteFailed:
		return "Delete_failed"
	default:
		return "Error"
	}
}

// Line returns a reply without rows, of at most room bytes. room is at least [MinReply].
func Line(status Status, message string, room int) []byte {
	room -= len(appendHead(nil, status, "", 0, 0))
	return appendHead(nil, status, clean(message, min(room, maxStatusMessage)), 0, 0)
}

// Failure returns the reply to a statement that failed, with as much of the reason as fits.
func Failure(status Status, reason string, room int) []byte {
	if status == RegisterFailed || status == UnregisterFailed {
		room = min(room, maxControlReply)
	}
	if status == RegisterFailed { // the message field is too short for a reason, so that goes in a row
		reply := append(appendHead(nil, status, clean(status.String(), maxID), 1, 1), "varchar:why"+separator+"\n"...)
		if left := room - len(reply) - len(separator+"\n"); left > len(ellipsis) {
			return append(appendField(reply, clean(reason, left)), '\n')
		}
	} else if room > MinReply+len(": "+ellipsis) {
		return Line(status, status.String()+": "+reason, room)
	}
	return Line(status, status.String(), room)
}

// A Result builds the reply to a query. Like the original it keeps the last rows that fit.
type Result struct {
	room    int
	heading []byte
	columns int
	lines   [][]byte
	size    int   // of lines
	seen    int64 // rows, kept or not
	altered bool  // some text could not be sent as it is
	values  bool  // some cell is not NULL
}

// NewResult returns a result whose reply will have at most room bytes, which is at least [MinReply].
func NewResult(room int) *Result { return &Result{room: room} }

// Add adds rows. It never fails; it returns an error so that it can be passed to Statement.Run.
func (r *Result) Add(rows *tuple.Batch) error {
	columns := rows.Schema().Columns()
	if r.heading == nil {
		for _, column := range columns {
			r.heading = appendField(r.heading, clean(TypeName(column.Type)+":"+column.Name, maxField))
		}
		r.heading, r.columns = append(r.heading, '\n'), len(columns)
	}
	r.seen += int64(rows.Len())
	// Every line takes at least its separators, so rows before this one cannot be among those that fit.
	for row := max(rows.Len()-r.room/(1+len(separator)*len(columns))-1, 0); row < rows.Len(); row++ {
		var line []byte
		for i, column := range columns {
			line = appendField(line, r.cell(column, rows.Value(row, i)))
		}
		r.lines, r.size = append(r.lines, append(line, '\n')), r.size+len(line)+1
		for r.size > r.room {
			r.dropFirst()
		}
	}
	return nil
}

func (r *Result) cell(column tuple.Column, v tuple.Value) string {
	r.values = r.values || !v.IsNull()
	switch {
	case v.Type() == tuple.Bool:
		return tuple.IntValue(int64(v.Bits())).String()
	case v.Type() == tuple.String:
		text := clean(v.Text(), maxField)
		r.altered = r.altered || text != v.Text()
		return text
	case strings.HasSuffix(column.Name, ")"): // an aggregate
		return format(v, 6)
	default:
		return format(v, 1)
	}
}

func (r *Result) dropFirst() { r.lines, r.size = r.lines[1:], r.size-len(r.lines[0]) }

// Reply returns the reply. Its message says if rows were left out, and then gives the warnings.
func (r *Result) Reply(warnings []string) []byte {
	if r.seen == 1 && !r.values { // the original has no NULL, and gives no row for aggregates over nothing
		r.lines, r.seen = nil, 0
	}
	for ; len(r.lines) > 0; r.dropFirst() {
		head := appendHead(nil, Success, clean(r.message(warnings), maxStatusMessage), r.columns, len(r.lines))
		if len(head)+len(r.heading)+r.size <= r.room {
			return slices.Concat(head, r.heading, slices.Concat(r.lines...))
		}
	}
	return Line(Success, r.message(warnings), r.room)
}

func (r *Result) message(warnings []string) string {
	parts := []string{Success.String()}
	if int64(len(r.lines)) < r.seen {
		parts = append(parts, fmt.Sprintf("cut to the last %d of %d rows", len(r.lines), r.seen))
	}
	if r.altered {
		parts = append(parts, "some text was changed to fit")
	}
	return strings.Join(append(parts, warnings...), "; ")
}
