package chaos

import (
	"fmt"
	"math"
	"math/bits"
	"strings"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

const maxWriteRows = 32

// A rowSet has a bit for each row of a write.
type rowSet uint64

func (s rowSet) len() int64 { return int64(bits.OnesCount64(uint64(s))) }

// An outcome is what a client was told about a write.
type outcome int

const (
	inDoubt outcome = iota // The server stopped while the write was in flight.
	acknowledged
	refused
	deleted // The write and its later deletion were both acknowledged.
)

// A write is one insert of a few rows.
type write struct {
	id      int64
	table   string
	rows    rowSet
	outcome outcome
	time    tuple.Time // This is the timestamp of its last row.

	entries   map[string]entry  // The key is the name of an audited table.
	firstSeqs map[string]uint64 // For each topic, this is the sequence number at which subscribers saw its first row.
}

// An entry is what the audits of one table have established about a write.
type entry struct {
	lost    rowSet // These rows were accepted as lost, so they must not come back.
	durable rowSet // These rows survived a restart, so they must stay.
}

// An auditedTable should hold each row that was written to its source, exactly once.
type auditedTable struct {
	name, source string
	atomic       bool // The table must hold all of a write or none of it, whatever happens.
}

// A finding is what a table holds of one write. The sum of the rows' bits exposes a duplicate row.
type finding struct{ count, bitSum int64 }

// An allowedLoss is the loss that the manual permits since a table's last audit.
type allowedLoss struct {
	restarted bool
	safeUntil tuple.Time // A crash may lose the newest rows, but only those after this time.
	counted   int64      // The server reported this many other rows as lost.
}

const always = tuple.Time(math.MaxUint64)

// A ledger records every write, and checks tables and subscribers against that record. It is safe for concurrent use.
type ledger struct {
	mu        sync.Mutex
	writes    []*write // The index is the id minus forgotten.
	forgotten int64    // This is the id of writes[0].
	totals    map[string]int64
}

func newLedger() *ledger { return &ledger{totals: map[string]int64{}} }

// begin records a write. Call it before sending the write.
func (l *ledger) begin(table string, rows int) *write {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &write{id: l.forgotten + int64(len(l.writes)), table: table, rows: 1<<rows - 1, entries: map[string]entry{}, firstSeqs: map[string]uint64{}}
	l.writes = append(l.writes, w)
	return w
}

func (l *ledger) settle(w *write, result outcome, at tuple.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w.outcome, w.time = result, max(w.time, at)
	l.totals["rows "+[...]string{"in doubt", "acknowledged", "refused", "deleted"}[result]] += w.rows.len()
}

func (l *ledger) count(what string, n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.totals[what] += n
}

func (l *ledger) total(what string) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.totals[what]
}

// forget drops all recorded writes. Call it after emptying the tables.
func (l *ledger) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forgotten, l.writes = l.forgotten+int64(len(l.writes)), nil
}

// see records that a subscriber received a row of a write as the event numbered seq.
func (l *ledger) see(topic string, seq uint64, id int64, bit rowSet) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if id < l.forgotten {
		return nil
	}
	if id >= l.forgotten+int64(len(l.writes)) || bit.len() != 1 || l.writes[id-l.forgotten].rows&bit == 0 {
		return fmt.Errorf("event %d of %s is a row that nobody wrote", seq, topic)
	}
	w, first := l.writes[id-l.forgotten], seq-uint64(bits.TrailingZeros64(uint64(bit)))
	if firstSeq, seen := w.firstSeqs[topic]; seen && firstSeq != first {
		return fmt.Errorf("write %d is in %s twice, at the events %d and %d", id, topic, firstSeq, first)
	}
	w.firstSeqs[topic] = first
	l.totals["events delivered"]++
	return nil
}

// audit accounts for each row that was written to a table's source, and returns the
// discrepancies. No write may be in flight. It also returns the time of the earliest
// write that lost rows in a crash, or always if none did.
func (l *ledger) audit(b auditedTable, found map[int64]finding, allowed allowedLoss) (problems []string, crashLoss tuple.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	complain := func(format string, args ...any) {
		problems = append(problems, b.name+": "+fmt.Sprintf(format, args...))
	}
	var missing, doubtful int64
	var newest tuple.Time
	crashLoss, matched := always, 0
	for _, w := range l.writes {
		if w.table != b.source {
			continue
		}
		f, ok := found[w.id]
		if ok {
			matched++
		}
		if problem := w.contradiction(b, f); problem != "" {
			complain("write %d %s", w.id, problem)
			continue
		}
		got, e := rowSet(f.bitSum), w.entries[b.name]
		gone := w.rows &^ got &^ e.lost
		switch {
		case w.outcome == inDoubt:
			doubtful += gone.len()
		case w.outcome != acknowledged || gone == 0:
		case w.time > allowed.safeUntil:
			crashLoss = min(crashLoss, w.time)
			l.totals["rows of "+b.name+" lost to a restart"] += gone.len()
		default:
			missing += gone.len()
		}
		if got&^e.durable != 0 {
			newest = max(newest, w.time)
		}
		e.lost |= gone
		if allowed.restarted {
			e.durable |= got
		}
		w.entries[b.name] = e
	}
	if matched < len(found) {
		complain("it has rows of %d writes that nobody made", len(found)-matched)
	}
	if allowed.counted < missing || allowed.counted > missing+doubtful {
		complain("%d acknowledged rows are missing, and the server has counted %d", missing, allowed.counted)
	}
	if crashLoss < newest {
		complain("a crash may take only the newest rows, but those of %s are lost and those of %s are not", crashLoss, newest)
	}
	l.totals["rows of "+b.name+" lost and counted"] += missing
	return problems, crashLoss
}

// contradiction explains why the finding is impossible for this write. It returns "" if the finding is possible.
func (w *write) contradiction(b auditedTable, f finding) string {
	got, e := rowSet(f.bitSum), w.entries[b.name]
	_, announced := w.firstSeqs[b.name]
	switch {
	case got.len() != f.count || got&^w.rows != 0:
		return "has a row twice"
	case w.outcome == refused && (got != 0 || announced):
		return "was refused, and has taken effect"
	case w.outcome == deleted && got != 0:
		return "was deleted, and is there"
	case got&e.lost != 0:
		return "was lost, and is back"
	case e.durable&^got != 0:
		return "came through a restart, and has lost rows since"
	case b.atomic && got != 0 && got != w.rows:
		return "is there in part"
	case b.atomic && announced && got == 0 && w.time == 0:
		return "was shown to a subscriber before it was on disk"
	default:
		return ""
	}
}

func TestTheLedgerFindsEachKindOfFault(t *testing.T) {
	type findings = map[int64]finding
	whole, half := finding{2, 3}, finding{1, 1}
	none, crash := allowedLoss{safeUntil: always}, allowedLoss{restarted: true, safeUntil: 10}
	// The writes 0 to 2 are acknowledged at the times 10 to 12; 3 is refused, 4 in doubt and 5 deleted.
	for _, c := range []struct {
		want    string
		allowed allowedLoss
		audits  []findings
	}{
		{"", none, []findings{{0: whole, 1: whole, 2: whole}}},
		{"", none, []findings{{0: whole, 1: whole, 2: whole, 4: whole}}},
		{"", crash, []findings{{0: whole, 1: whole}}},
		{"", allowedLoss{safeUntil: always, counted: 2}, []findings{{1: whole, 2: whole}}},
		{"2 acknowledged rows are missing", none, []findings{{0: whole, 1: whole}}},
		{"2 acknowledged rows are missing", crash, []findings{{}}},
		{"has counted 3", allowedLoss{safeUntil: always, counted: 3}, []findings{{0: whole, 1: whole, 2: whole}}},
		{"only the newest", crash, []findings{{0: whole, 2: whole}}},
		{"twice", none, []findings{{0: {3, 4}, 1: whole, 2: whole}}},
		{"refused", none, []findings{{0: whole, 1: whole, 2: whole, 3: whole}}},
		{"in part", none, []findings{{0: whole, 1: whole, 2: whole, 4: half}}},
		{"deleted", none, []findings{{0: whole, 1: whole, 2: whole, 5: whole}}},
		{"nobody made", none, []findings{{0: whole, 1: whole, 2: whole, 9: whole}}},
		{"is back", crash, []findings{{0: whole}, {0: whole, 1: whole}}},
		{"lost rows since", crash, []findings{{0: whole, 1: whole}, {0: whole}}},
	} {
		l := newLedger()
		for i, result := range []outcome{acknowledged, acknowledged, acknowledged, refused, inDoubt, deleted} {
			l.settle(l.begin("T", 2), result, map[bool]tuple.Time{true: tuple.Time(10 + i)}[result == acknowledged])
		}
		var problems []string
		for _, found := range c.audits {
			problems, _ = l.audit(auditedTable{"T", "T", true}, found, c.allowed)
		}
		if got := strings.Join(problems, "\n"); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%v under %+v\n got %q\nwant %q", c.audits, c.allowed, got, c.want)
		}
	}

	l := newLedger()
	l.begin("T", 2)
	if l.see("T", 5, 0, 1) != nil || l.see("T", 6, 0, 2) != nil || l.see("T", 7, 0, 1) == nil || l.see("T", 8, 1, 1) == nil {
		t.Error("an event that repeats a row, or that nobody wrote, must fail, and only that")
	}
}
