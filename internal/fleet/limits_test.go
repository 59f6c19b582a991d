package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func TestLimitsOfOptions(t *testing.T) {
	name := func(length int) string { return strings.Repeat("n", length) }
	for _, test := range []struct {
		with  func(int) Options
		limit int
	}{
		{func(n int) Options { return Options{Partitions: n} }, 1024},
		{func(n int) Options { return Options{Site: name(n)} }, 64},
		{func(n int) Options { return Options{Pull: []string{name(n)}} }, 64},
		{func(n int) Options { return Options{Import: []string{name(n)}} }, 64},
	} {
		at, past := test.with(test.limit), test.with(test.limit+1)
		at.URL, past.URL = "unused", "unused"
		checkEdge(t, test.limit, at.complete(), past.complete())
	}
}

func checkEdge(t *testing.T, limit int, at, past error) {
	t.Helper()
	if text := fmt.Sprint(past); at != nil || !strings.Contains(text, fmt.Sprint(limit)) || !strings.Contains(text, fmt.Sprint(limit+1)) {
		t.Errorf("at %d: %v; past it: %v", limit, at, past)
	}
}

func TestLimitsOfAJob(t *testing.T) {
	write := func(name string, size int) string {
		file := filepath.Join(t.TempDir(), name)
		text := "create stream S as select istream(sport) from Flows;"
		if err := os.WriteFile(file, []byte(text+strings.Repeat(" ", max(size-len(text), 0))), 0o600); err != nil {
			t.Fatal(err)
		}
		return file
	}
	named := func(length int) error {
		_, err := loadJob(t.Context(), Options{Partitions: 1, Job: []string{write(strings.Repeat("n", length)+".cql", 0)}})
		return err
	}
	checkEdge(t, 64, named(64), named(65))
	sized := func(size int) error {
		_, err := loadJob(t.Context(), Options{Partitions: 1, Job: []string{write("job.cql", size)}})
		return err
	}
	checkEdge(t, 16<<20, sized(16<<20), sized(16<<20+1))
}

func TestRowsAtTheEdgeOfMaxPayload(t *testing.T) {
	w := newWorld(t, "max_payload: 8KB")
	s := w.session()
	maxBytes, _ := s.messageLimits()
	schema := tuple.NewSchema(tuple.Column{Name: "text", Type: tuple.String})
	sized := func(size int) *message {
		for length := size - 100; ; length++ {
			rows := tuple.NewBatch(schema)
			w.Check(rows.Append(0, tuple.StringValue(strings.Repeat("x", length))))
			if m := (&message{parts: []part{{"T", 0, rows}}}); len(m.encode()) == size {
				return m
			}
		}
	}
	a := appender{subject: rowsSubject("0", "T", "a")}
	w.Check(a.append(s, sized(maxBytes)))
	at := s.link.losses.whyLost
	w.Check(a.append(s, sized(maxBytes+1)))
	checkEdge(t, 8<<10-256, at, s.link.losses.whyLost)
	deliveries := must(s.read(a.subject, 0))
	if first, second := <-deliveries, <-deliveries; first.rows() != 1 || second.rows() != 0 || second.missing.Lost != 1 {
		t.Errorf("the reader got %+v and %+v", first, second)
	}
}

func TestTheSizeAndLifeOfAnExportedMessage(t *testing.T) {
	w := newWorld(t, "")
	site := w.join(Options{Site: "a", Export: []string{"Notes"}}, "create table Notes (text varchar)")
	site.ask("insert into Notes values " + strings.Repeat("('"+strings.Repeat("x", 1000)+"'), ", 599) + "('')")
	site.awaitLink("export Notes", "moved", "600")
	s := w.session()
	if size := len(must(s.stream.GetMsg(t.Context(), 1)).Data); size > 256<<10 || size < 250<<10 || s.settings().MaxAge != 7*24*time.Hour {
		t.Errorf("the first message has %d bytes, and is kept for %v", size, s.settings().MaxAge)
	}
}

func TestAReaderGoesPastWhatItAsksForAtOnce(t *testing.T) {
	w := newWorld(t, "")
	s := w.session()
	const large = 2*readerBytes/messageBytes + 1
	for i := range large + readerMessages + 1 {
		size := 1
		if i < large {
			size = messageBytes
		}
		w.Check(s.js.Conn().Publish(tickSubject(0), make([]byte, size)))
	}
	deliveries := must(s.read(tickSubject(0), 0))
	for want := range uint64(large + readerMessages + 1) {
		if d := <-deliveries; d.err != nil || d.at.Seq != want+1 {
			t.Fatalf("in place of message %d: %d, %v", want+1, d.at.Seq, d.err)
		}
	}
}

func TestACollectorHoldsOnlySoMuchOfAPartitionThatIsAhead(t *testing.T) {
	held := newCombiner(new(splitQuery), 2, 0, nil)
	c := &collector{clocks: []tuple.Time{2, 1}, combiners: []*combiner{held}, progress: make(chan struct{})}
	for bytes, waits := range map[int64]bool{128 << 20: false, 128<<20 + 1: true} {
		held.bytes[0], held.bytes[1] = bytes, bytes
		if ahead, behind := c.backpressure(0) != nil, c.backpressure(1) != nil; ahead != waits || behind {
			t.Errorf("with %d bytes each, the one ahead waits: %t; the one behind: %t", bytes, ahead, behind)
		}
	}
}

func TestAPartitionHoldsUpOnlyAWindowThatIsOverdue(t *testing.T) {
	q := new(splitQuery)
	q.Slide = time.Minute
	c := &collector{link: new(link), combiners: []*combiner{newCombiner(q, 2, 0, nil)}}
	const start = tuple.Time(time.Hour)
	for ahead, waits := range map[time.Duration]bool{59 * time.Second: false, 70*time.Second - 1: false, 70 * time.Second: true} {
		c.clocks = []tuple.Time{start.Add(ahead), start}
		if err := c.findProblem(); (err != nil) != waits {
			t.Errorf("%v ahead: %v", ahead, err)
		}
	}
}

func TestTheLongestHistoryThatIsReplayed(t *testing.T) {
	for rows, want := range map[int64]bool{100_000_000: true, 100_000_001: false} {
		if got := (checkpoint{Origin: 5, Rows: rows}).replayable(5); got != want {
			t.Errorf("%d rows: %t", rows, got)
		}
	}
	if (checkpoint{Origin: 5}).replayable(6) {
		t.Error("a history whose first message is gone would be replayed")
	}
}
