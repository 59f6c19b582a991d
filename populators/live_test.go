package populators

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/populators/internal/losses"
	"github.com/hwcache/hwcache/tuple"
)

func TestWarnerBacksOff(t *testing.T) {
	var log bytes.Buffer
	w, start := newWarner(Options{Logger: slog.New(slog.NewTextHandler(&log, nil))}), time.Now().Add(-time.Hour)
	// The kind decides what is a repeat, however the sentence changes.
	lossesAt := func(second int) (list losses.List) {
		list.Note("growing", fmt.Sprintf("lost-on-%c:%d", 'a'+second%7, second))
		list.Note("steady", "steady")
		return list
	}
	for second := range 600 {
		w.update(start.Add(time.Duration(second)*time.Second), lossesAt(second))
	}
	w.finish(lossesAt(600))
	var got []string
	for line := range strings.Lines(log.String()) {
		_, message, _ := strings.Cut(strings.TrimSpace(line), "msg=")
		got = append(got, message)
	}
	if want := []string{"lost-on-a:0", "steady", "lost-on-e:60", "lost-on-f:180", "lost-on-a:420", "lost-on-f:600"}; !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

// leaseLog is a sink that notes each row of Leases on a line.
type leaseLog struct {
	Sink
	strings.Builder
	refusal error
}

func (l *leaseLog) Advance(tuple.Time) error { return nil }

func (l *leaseLog) Insert(_ string, rows *tuple.Batch) error {
	if l.refusal != nil {
		return l.refusal
	}
	for row := range rows.Len() {
		fmt.Fprintln(l, rows.Values(row, nil))
	}
	return nil
}

func TestLeaseWatcherWritesOnlySettledChanges(t *testing.T) {
	const a, b = "9 02:00:00:00:00:0a 10.0.0.10 tv *\n", "9 02:00:00:00:00:0b 10.0.0.11 * *\n"
	renewed, takeover := "10"+a[1:], strings.Replace(b, "10.0.0.11", "10.0.0.10", 1)
	var sink leaseLog
	var log bytes.Buffer
	w := &leaseWatcher{path: "leases", sink: &sink, log: slog.New(slog.NewTextHandler(&log, nil))}
	for i, step := range []struct {
		text string
		err  error
		want string
	}{
		{text: a + b},
		{text: a + b, want: "[02:00:00:00:00:0a 10.0.0.10 tv add]\n[02:00:00:00:00:0b 10.0.0.11  add]\n"},
		{text: ""}, {text: renewed + b}, {text: renewed + b},
		{err: fs.ErrNotExist}, {err: fs.ErrNotExist},
		{text: takeover + "junk\n"},
		{text: takeover + "junk\n", want: "[02:00:00:00:00:0a 10.0.0.10 tv del]\n[02:00:00:00:00:0b 10.0.0.10  add]\n"},
		{text: takeover + "junk\n"},
	} {
		sink.Reset()
		if err := w.take(time.Now(), step.text, step.err); err != nil || sink.String() != step.want {
			t.Errorf("step %d wrote %q, want %q (%v)", i, sink.String(), step.want, err)
		}
	}
	if got := log.String(); strings.Count(got, "waiting for the lease file") != 1 || strings.Count(got, "leases: line 2") != 1 {
		t.Errorf("logged:\n%s", got)
	}
}

func TestLeaseWatcherTriesARefusedWriteAgain(t *testing.T) {
	const text = "0 02:00:00:00:00:0a 10.0.0.10 tv *\n"
	sink := leaseLog{refusal: errors.New("memory is short")}
	var log bytes.Buffer
	w := &leaseWatcher{path: "leases", sink: &sink, log: slog.New(slog.NewTextHandler(&log, nil)), seen: text}
	if err := w.take(time.Unix(1, 0), text, nil); err != nil || !strings.Contains(log.String(), "memory is short") {
		t.Fatalf("got %v, and logged %q", err, &log)
	}
	sink.refusal = nil
	if err := w.take(time.Unix(1, 0).Add(leaseRetryPause), text, nil); err != nil || sink.String() != "[02:00:00:00:00:0a 10.0.0.10 tv add]\n" {
		t.Errorf("wrote %q, %v", sink.String(), err)
	}
}

func TestLeaseWatcherFollowsABusyServerAndExpiry(t *testing.T) {
	const header = "address,hwaddr,valid_lifetime,expire\n"
	const a, b, renewal = "10.0.0.10,02:00:00:00:00:0a,10,10\n", "10.0.0.11,02:00:00:00:00:0b,10,12\n", "10.0.0.11,02:00:00:00:00:0b,10,21\n"
	var sink leaseLog
	var log bytes.Buffer
	w := &leaseWatcher{path: "leases", sink: &sink, log: slog.New(slog.NewTextHandler(&log, nil))}
	for _, step := range []struct {
		second     int64
		text, want string
	}{
		{1, header + a + b[:9], ""},
		{2, header + a + b, "[02:00:00:00:00:0a 10.0.0.10  add]\n"},
		{3, header + a + b, "[02:00:00:00:00:0b 10.0.0.11  add]\n"},
		{9, header + a + b, ""},
		{10, header + a + b, "[02:00:00:00:00:0a 10.0.0.10  del]\n"},
		{12, header + a + b + renewal, ""},
		{13, header + a + b + renewal, ""},
	} {
		sink.Reset()
		if err := w.take(time.Unix(step.second, 0), step.text, nil); err != nil || sink.String() != step.want || log.Len() > 0 {
			t.Errorf("second %d wrote %q, want %q (%v), and logged %q", step.second, sink.String(), step.want, err, &log)
		}
	}
}
