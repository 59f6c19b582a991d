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
	kept   = book{name: "Kept", source: "Kept", atomic: true} // a persistent table
	plain  = book{name: "Plain", source: "Plain"}             // a stream
	echo   = book{name: "Echo", source: "Plain"}              // a named stream
	logged = book{name: "Logged", source: "Logged"}           // an archived stream
)

// A tally is a saved automaton that keeps a book of the rows it has handled, and their total in another table.
type tally struct {
	book
	topic     string
	attempted int   // the last version that was sent
	versions  []int // those that may be the one stored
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
	for _, source := range []book{plain, echo, logged} {
		t := &tally{book: book{name: "Tally" + source.name, source: source.source}, topic: source.name, versions: []int{0}}
		s.server.exec("create persistent table "+t.name+" (id integer primary key, n integer, bits integer)", "insert into Totals values ('"+t.name+"', 0)")
		_, err := s.server.Save(s.t.Context(), t.spec(0))
		s.server.check(err)
		s.tallies = append(s.tallies, t)
	}
}

// emptyBooks keeps a long run within its disk. The rings must be empty.
func (s *soak) emptyBooks() {
	s.server.exec("alter table Logged not archived", "alter table Logged archived", "delete from Kept", "update Totals set n = 0")
	for _, t := range s.tallies {
		s.server.exec("delete from " + t.name)
	}
	s.ledger.forget()
}

// A history is what is known of one run of the server, from which follows what its end may lose.
type history struct {
	counted map[string]int64 // by book, the losses that the server had counted at the last audit
	tallied tuple.Time       // the automata's work up to this time is on disk
	roomy   time.Time        // since when the disk has had room
	ended   time.Time
}

// saveWindow is the 5 seconds between saves, and as much again for a busy machine.
const saveWindow = 10 * time.Second

// auditRunning checks a server that no client is writing to. It has lost only what it has counted.
func (s *soak) auditRunning() {
	s.server.check(s.server.Drain(s.t.Context()))
	status, err := s.server.Status(s.t.Context())
	s.server.check(err)
	counted := map[string]int64{}
	for _, t := range status.Tables {
		if counted[t.Name] = t.Evicted; t.Name == logged.name {
			counted[t.Name] = t.Unarchived
		}
	}
	counted[kept.name] = 0
	for _, b := range s.books() {
		s.audit(b, allowance{secured: always, counted: counted[b.name] - s.history.counted[b.name]})
	}
	s.history.counted = counted
	s.auditTallies()

	// A client's write takes the automata's with it.
	if result, err := s.server.Exec(s.t.Context(), "insert into Totals values ('none', 0) on duplicate key update"); err == nil {
		s.history.tallied = result.Time
	}
}

// auditRestarted checks a server that has just started, given how the last one ended and what it logged.
func (s *soak) auditRestarted(end ending, log string) {
	h, saved, counted := s.history, always, int64(0)
	if end != cleanStop {
		saved = 0
		if !s.disk.full && h.ended.Sub(h.roomy) > saveWindow {
			saved = tuple.TimeOf(h.ended.Add(-saveWindow))
		}
	} else {
		counted = sumOf(`rows were not archived.* rows=(\d+)`, log) - h.counted[logged.name] +
			sumOf(`(?m)^(?:hwcache: )?the archive of Logged lacks (\d+) row`, log)
	}
	s.audit(kept, allowance{restarted: true, secured: always})
	s.audit(plain, allowance{restarted: true})
	s.audit(echo, allowance{restarted: true})
	s.noteLoss("archives", s.audit(logged, allowance{true, saved, counted}))

	if end == cleanStop && sumOf(`(?m)^(?:hwcache: )?changes to (\d+) rows? of persistent tables are not saved`, log) > 0 {
		saved = 0
	}
	for _, t := range s.tallies {
		s.noteLoss("automata", s.audit(t.book, allowance{restarted: true, secured: max(saved, h.tallied)}))
	}
	s.auditTallies()
	s.history = history{roomy: time.Now()}
}

// noteLoss records how far back a crash has reached, unless the disk was full meanwhile.
func (s *soak) noteLoss(of string, earliest tuple.Time) {
	if h := s.history; earliest != always && !s.disk.full && earliest.UTC().After(h.roomy) {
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

func (s *soak) books() []book {
	all := []book{kept, plain, echo, logged}
	for _, t := range s.tallies {
		all = append(all, t.book)
	}
	return all
}

func (s *soak) audit(b book, allowed allowance) (crashLoss tuple.Time) {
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

// auditTallies checks that each automaton runs, in a version that it may have, and was saved between two events.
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
