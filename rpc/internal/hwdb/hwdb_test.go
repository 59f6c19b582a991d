package hwdb

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/rpc/internal/srpc"
	"github.com/hwcache/hwcache/tuple"
)

func batchOf(t *testing.T, names string, rows ...[]tuple.Value) *tuple.Batch {
	var columns []tuple.Column
	for i, name := range strings.Fields(names) {
		columns = append(columns, tuple.Column{Name: name, Type: max(rows[0][i].Type(), tuple.Int), Nullable: true})
	}
	batch := tuple.NewBatch(tuple.NewSchema(columns...))
	for _, row := range rows {
		if err := batch.Append(0, row...); err != nil {
			t.Fatal(err)
		}
	}
	return batch
}

// read checks that a reply agrees with its first line and fits the original
// clients' buffers. It returns the message and the rows.
func read(t *testing.T, text []byte, room, fieldLimit int) (string, [][]string) {
	t.Helper()
	if len(text) > room || bytes.IndexByte(text, 0) >= 0 || !bytes.HasSuffix(text, []byte("<|>\n")) {
		t.Fatalf("%d bytes in the room of %d: %.200q", len(text), room, text)
	}
	var lines [][]string
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Split(strings.TrimSuffix(line, "<|>\n"), "<|>"))
	}
	head, rows := lines[0], lines[min(2, len(lines)):]
	if len(head) != 4 || len(head[1]) > 99 || head[3] != strconv.Itoa(len(rows)) {
		t.Fatalf("%q comes before %d rows", head, len(rows))
	}
	for _, line := range lines[1:] {
		if head[2] != strconv.Itoa(len(line)) || slices.ContainsFunc(line, func(field string) bool { return len(field) > fieldLimit }) {
			t.Fatalf("%q has the line %.80q", head, line)
		}
	}
	return head[1], rows
}

func TestResultFormats(t *testing.T) {
	real := tuple.RealValue
	for want, rows := range map[string]*tuple.Batch{
		"0<|>Success<|>4<|>1<|>\ntimestamp:t<|>boolean:b<|>integer:n<|>varchar:s<|>\n@00000000000000ff@<|>1<|>-7<|>a b<|>\n": batchOf(t, "t b n s",
			[]tuple.Value{tuple.TstampValue(255), tuple.BoolValue(true), tuple.IntValue(-7), tuple.StringValue("a b")}),
		"0<|>Success<|>4<|>1<|>\nreal:a<|>real:b<|>real:sum(a)<|>real:avg(a)<|>\n3.0<|>0.0000001<|>2.500000<|>0.3333333333333333<|>\n": batchOf(t, "a b sum(a) avg(a)",
			[]tuple.Value{real(3), real(1e-7), real(2.5), real(1.0 / 3)}),
		"0<|>Success; some text was changed to fit<|>1<|>1<|>\nvarchar:s<|>\na<!>b c <|>\n": batchOf(t, "s",
			[]tuple.Value{tuple.StringValue("a<|>b\nc\x00")}),
		"0<|>Success<|>0<|>0<|>\n": batchOf(t, "sum(a)", []tuple.Value{{}}),
	} {
		result := NewResult(srpc.MaxMessage)
		_ = result.Add(rows)
		if got := string(result.Reply(nil)); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestCutResultKeepsLastRowsAndSaysSo(t *testing.T) {
	var rows [][]tuple.Value
	for i := range int64(50000) {
		rows = append(rows, []tuple.Value{tuple.IntValue(i)})
	}
	result := NewResult(srpc.MaxMessage)
	_ = result.Add(batchOf(t, "n", rows[:10]...))
	_ = result.Add(batchOf(t, "n", rows[10:]...))
	reply := result.Reply(nil)
	message, kept := read(t, reply, srpc.MaxMessage, 1023)
	if want := fmt.Sprintf("Success; cut to the last %d of 50000 rows", len(kept)); message != want {
		t.Errorf("got %q, want %q", message, want)
	}
	if kept[0][0] != strconv.Itoa(50000-len(kept)) || kept[len(kept)-1][0] != "49999" || len(reply) < srpc.MaxMessage-9 {
		t.Errorf("kept %v to %v in %d bytes", kept[0], kept[len(kept)-1], len(reply))
	}
}

func TestTextIsCutOnlyPastTheClientsBuffers(t *testing.T) {
	for over, ending := range []string{"xxx", "..."} {
		result := NewResult(srpc.MaxMessage)
		_ = result.Add(batchOf(t, "s", []tuple.Value{tuple.StringValue(strings.Repeat("x", 1023+over))}))
		if _, rows := read(t, result.Reply(nil), srpc.MaxMessage, 1023); rows[0][0] != strings.Repeat("x", 1020)+ending {
			t.Errorf("a cell %d over has %d bytes", over, len(rows[0][0]))
		}
		const around = len("0<|>1<|>1<|>1<|>\nc0:varchar<|>\n<|>\n\x00")
		events, _ := NewEvents("1", "autozone").Append(nil, []tuple.Value{tuple.StringValue(strings.Repeat("x", 1024-around+over))}, false)
		if len(events[0]) > 1024 || !bytes.HasSuffix(events[0], []byte(ending+"<|>\n\x00")) {
			t.Errorf("an event %d over has %d bytes", over, len(events[0]))
		}
	}
}

func TestEventFormats(t *testing.T) {
	messages, _ := NewEvents("12345", "Handler").Append(nil,
		[]tuple.Value{tuple.TstampValue(1), tuple.BoolValue(false), tuple.RealValue(1.5), tuple.RealValue(0.125)}, false)
	want := "0<|>12345<|>4<|>1<|>\nc0:timestamp<|>c1:boolean<|>c2:real<|>c3:real<|>\n@0000000000000001@<|>false<|>1.50<|>0.125<|>\n\x00"
	if len(messages) != 1 || string(messages[0]) != want {
		t.Errorf("got %q", messages)
	}
	want = "100<|>behavior execution error: cache: no<!>good near line 3\n<|>0<|>0<|>\x00"
	if got := string(Fault("behavior", "no<|>good", 3)); got != want {
		t.Errorf("got %q", got)
	}
	if _, err := NewEvents("1", "autozone").Append(nil, slices.Repeat([]tuple.Value{tuple.IntValue(1)}, 100), false); err == nil {
		t.Error("100 values fitted an event for libcache")
	}
}

func TestWindowSpansEvents(t *testing.T) {
	for service, limit := range map[string]int{"Handler": fullEvent + 100, "autozone": 1024} {
		events, next := NewEvents("12345", service), 0
		var messages [][]byte
		for i := range int64(10000) {
			messages, _ = events.Append(messages, []tuple.Value{tuple.IntValue(i)}, i < 9999)
		}
		for i, message := range messages {
			_, rows := read(t, message[:len(message)-1], limit-1, limit)
			if rows[0][0] != strconv.Itoa(next) || i < len(messages)-1 && len(message) < limit-100 {
				t.Fatalf("%s: after %d rows, %d bytes from %v", service, next, len(message), rows[0])
			}
			next += len(rows)
		}
		if next != 10000 {
			t.Errorf("%s: got %d rows", service, next)
		}
	}
}

// FuzzTextIsSafe checks that every kind of reply fits the original clients' buffers, whatever text it quotes.
func FuzzTextIsSafe(f *testing.F) {
	for _, room := range []uint16{0, 5, 30, 100, 65000} {
		f.Add("<<|>|>\n\x00é<|", uint8(1), room)
		f.Add("a rather long text, é", uint8(200), room)
	}
	f.Fuzz(func(t *testing.T, text string, repeats uint8, extra uint16) {
		text, room := strings.Repeat(text, int(repeats)), min(MinReply+int(extra), srpc.MaxMessage)
		row := []tuple.Value{tuple.StringValue(text), tuple.StringValue(text)}
		result := NewResult(room)
		_ = result.Add(batchOf(t, "a b", row, row))
		if message, rows := read(t, result.Reply([]string{text}), room, 1023); len(rows) < 2 && !strings.Contains(message, "cut") {
			t.Errorf("%q hides a cut", message)
		}
		for status, limit := range map[Status]int{InsertFailed: room, RegisterFailed: 99, UnregisterFailed: 99} {
			message, _ := read(t, Failure(status, text, room), min(room, limit), 1023)
			if !strings.HasPrefix(message, status.String()) || status == RegisterFailed && len(message) > 24 {
				t.Errorf("status %d has the message %q", status, message)
			}
		}
		messages, err := NewEvents("12345", "autozone").Append(nil, row, false)
		if err != nil {
			t.Fatal(err)
		}
		read(t, bytes.TrimSuffix(messages[0], []byte{0}), 1023, 1023)
		if fields := strings.Split(string(Fault("initialization", text, 1<<30)), "<|>"); len(fields) != 5 || len(fields[1]) > 255 {
			t.Errorf("fault %q", fields)
		}
	})
}
