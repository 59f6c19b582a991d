package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

var (
	kept   = auditedTable{name: "Kept", source: "Kept", atomic: true} // a persistent table
	plain  = auditedTable{name: "Plain", source: "Plain"}             // a stream
	echo   = auditedTable{name: "Echo", source: "Plain"}              // a named stream
	logged = auditedTable{name: "Logged", source: "Logged"}           // an archived stream
)

// A tally is a saved automaton that records the rows it has handled in one table, and their total in another.
type tally struct {
	auditedTable
	topic     string
	attempted int   // This is the last version that was sent.
	versions  []int // One of these versions must be the stored one.
}

func (t *tally) spec(version int) clients.AutomatonSpec {
	return clients.AutomatonSpec{Name: strings.ToLower(t.name), Source: fmt.Sprintf(`# version %d
		subscribe e to %s; associate book with %s; associate totals with Totals; identifier key; sequence had;
		behavior {
			key = Identifier(e.id);
			had = Sequence(e.id, 0, 0);
			if (hasEntry(book, key)) had = lookup(book, key);
			insert(book, key, Sequence(e.id, seqElement(had, 1) + 1, seqElement(had, 2) + e.bit));
			key = Identifier('%[3]s');
			insert(totals, key, Sequence('%[3]s', seqElement(lookup(totals, key), 1) + 1));
		}`, version, t.topic, t.name)}
}

func (s *soak) define() {
	s.server.exec(
		"create persistent table Kept "+fmt.Sprintf(rowColumns, " primary key"),
		"create table Plain "+fmt.Sprintf(rowColumns, "")+" capacity 256 KiB",
		"create table Logged "+fmt.Sprintf(rowColumns, "")+" capacity 256 KiB archived",
		"create stream Echo capacity 64 KiB as select istream(k, id, bit) from Plain",
		"create persistent table Totals (book varchar primary key, n integer)")
	for _, source := range []auditedTable{plain, echo, logged} {
		t := &tally{auditedTable: auditedTable{name: "Tally" + source.name, source: source.source}, topic: source.name, versions: []int{0}}
		s.server.exec("create persistent table "+t.name+" (id integer primary key, n integer, bits integer)", "insert into Totals values ('"+t.name+"', 0)")
		_, err := s.server.Save(s.t.Context(), t.spec(0))
		s.server.check(err)
		s.tallies = append(s.tallies, t)
	}
}

// emptyTables stops a long run from filling its disk. The rings must already be empty.
func (s *soak) emptyTables() {
	s.server.exec("alter table Logged not archived", "alter table Logged archived", "delete from Kept", "update Totals set n = 0")
	for _, t := range s.tallies {
		s.server.exec("delete from " + t.name)
	}
	s.ledger.forget()
}

// A history holds the facts about one run of the server that determine what it may lose when it ends.
type history struct {
	counted   map[string]int64 // For each table, this is the number of lost rows that the server reported at the last audit.
	tallied   tuple.Time       // The automata's writes up to this time are on disk.
	freeSince time.Time        // The disk has had free space since this time.
	ended     time.Time
}

// saveWindow is the 5 seconds between saves, doubled to allow for a busy machine.
const saveWindow = 10 * time.Second

// auditRunning checks a server that no client is writing to. Every missing row must be one that it reported as lost.
func (s *soak) auditRunning() {
	s.server.check(s.server.Drain(s.t.Context()))
	status, err := s.server.Status(s.t.Context())
	s.server.check(err)
	counted := map[string]int64{}
	for _, t := range status.Tables {
		counted[t.Name] = t.Evicted
		if t.Name == logged.name {
			counted[t.Name] = t.Unarchived
		}
	}
	counted[kept.name] = 0
	for _, b := range s.auditedTables() {
		s.audit(b, allowedLoss{safeUntil: always, counted: counted[b.name] - s.history.counted[b.name]})
	}
	s.history.counted = counted
	s.auditTallies()

	// Committing a client's write also commits the automata's pending writes.
	if result, err := s.server.Exec(s.t.Context(), "insert into Totals values ('none', 0) on duplicate key update"); err == nil {
		s.history.tallied = result.Time
	}
}

// auditRestarted checks a server that has just started, given how the previous one ended and what it logged.
func (s *soak) auditRestarted(end ending, log string) {
	h, saved, counted := s.history, always, int64(0)
	if end != cleanStop {
		saved = 0
		if !s.disk.full && h.ended.Sub(h.freeSince) > saveWindow {
			saved = tuple.TimeOf(h.ended.Add(-saveWindow))
		}
	} else {
		counted = sumOf(`rows were not archived.* rows=(\d+)`, log) - h.counted[logged.name] +
			sumOf(`(?m)^(?:hwcache: )?the archive of Logged lacks (\d+) row`, log)
	}
	s.audit(kept, allowedLoss{restarted: true, safeUntil: always})
	s.audit(plain, allowedLoss{restarted: true})
	s.audit(echo, allowedLoss{restarted: true})
	s.noteLoss("archives", s.audit(logged, allowedLoss{true, saved, counted}))

	if end == cleanStop && sumOf(`(?m)^(?:hwcache: )?changes to (\d+) rows? of persistent tables are not saved`, log) > 0 {
		saved = 0
	}
	for _, t := range s.tallies {
		s.noteLoss("automata", s.audit(t.auditedTable, allowedLoss{restarted: true, safeUntil: max(saved, h.tallied)}))
	}
	s.auditTallies()
	s.history = history{freeSince: time.Now()}
}

// noteLoss records the age of the oldest write that a crash lost, unless the disk was full since that write.
func (s *soak) noteLoss(of string, earliest tuple.Time) {
	if h := s.history; earliest != always && !s.disk.full && earliest.UTC().After(h.freeSince) {
		s.longestLoss[of] = max(s.longestLoss[of], h.ended.Sub(earliest.UTC()).Round(time.Millisecond))
	}
}

func sumOf(pattern, log string) (sum int64) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(log, -1) {
		n, _ := strconv.ParseInt(match[1], 10, 64)
		sum += n
	}
	return sum
}

func (s *soak) auditedTables() []auditedTable {
	all := []auditedTable{kept, plain, echo, logged}
	for _, t := range s.tallies {
		all = append(all, t.auditedTable)
	}
	return all
}

func (s *soak) audit(b auditedTable, allowed allowedLoss) (crashLoss tuple.Time) {
	query := "select id, count(*), sum(bit) from " + b.name + " group by id"
	if strings.HasPrefix(b.name, "Tally") {
		query = "select id, n, bits from " + b.name
	}
	result, found := s.server.exec(query), map[int64]finding{}
	for row := range result.Rows.Len() {
		found[result.Rows.Int(row, 0)] = finding{result.Rows.Int(row, 1), result.Rows.Int(row, 2)}
	}
	problems, crashLoss := s.ledger.audit(b, found, allowed)
	if !allowed.restarted && allowed.counted > 0 && result.Warnings == nil {
		problems = append(problems, b.name+": a select lacks rows, and gave no warning")
	}
	s.problems = append(s.problems, problems...)
	return crashLoss
}

// auditTallies checks that each automaton is running an allowed version, and that its two
// tables agree. They would not if it had been saved in the middle of an event.
func (s *soak) auditTallies() {
	status, err := s.server.Status(s.t.Context())
	s.server.check(err)
	for _, t := range s.tallies {
		t.versions = slices.DeleteFunc(t.versions, func(version int) bool {
			return !slices.ContainsFunc(status.Automata, func(a clients.WorkerStatus) bool {
				return a.Source == t.spec(version).Source && !a.Stopped && a.Faults+a.Lost == 0
			})
		})
		if len(t.versions) != 1 {
			s.problems = append(s.problems, fmt.Sprintf("%s is not running as it was saved: %+v", t.name, status.Automata))
		}
		sums := s.server.exec(fmt.Sprintf("select n, (select coalesce(sum(n), 0) from %s) from Totals where book = '%[1]s'", t.name)).Rows
		if sums.Int(0, 0) != sums.Int(0, 1) {
			s.problems = append(s.problems, fmt.Sprintf("%s has %d rows, and its total is %d", t.name, sums.Int(0, 1), sums.Int(0, 0)))
		}
	}
}
