package populators

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func TestWarnerBacksOff(t *testing.T) {
	var log bytes.Buffer
	w, start := newWarner(slog.New(slog.NewTextHandler(&log, nil))), time.Now().Add(-time.Hour)
	for second := range 600 {
		w.update(start.Add(time.Duration(second)*time.Second), fmt.Sprint("lost:", second), "steady")
	}
	w.finish("lost:600", "steady")
	var got []string
	for line := range strings.Lines(log.String()) {
		_, message, _ := strings.Cut(strings.TrimSpace(line), "msg=")
		got = append(got, message)
	}
	if want := []string{"lost:0", "steady", "lost:60", "lost:180", "lost:420", "lost:600"}; !slices.Equal(got, want) {
		t.Errorf("logged %q, want %q", got, want)
	}
}

// leaseLog is a sink that notes each row of Leases on a line.
type leaseLog struct {
	Sink
	strings.Builder
}

func (l *leaseLog) Insert(_ string, rows *tuple.Batch) error {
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
		if err := w.take(step.text, step.err); err != nil || sink.String() != step.want {
			t.Errorf("step %d wrote %q, want %q (%v)", i, sink.String(), step.want, err)
		}
	}
	if got := log.String(); strings.Count(got, "waiting for the lease file") != 1 || strings.Count(got, "leases: line 2") != 1 {
		t.Errorf("logged:\n%s", got)
	}
}
