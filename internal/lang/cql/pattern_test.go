package cql_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
)

// A tick is a row of the table that patterns are tried on.
type tick struct {
	id, k, v int64
	at       tuple.Time
}

// An attempt is a match under way in one partition: the rows from first on stand for the variables in labels.
type attempt struct {
	rows   []tick
	first  int
	labels string
}

func (a attempt) current() tick { return a.rows[a.first+len(a.labels)-1] }

// of returns the values of a variable's rows, or of the rows so many before those. One that is not there is left out.
func (a attempt) of(variable byte, back int) (values []int64) {
	for i := range len(a.labels) {
		if row := a.first + i - back; (variable == '*' || a.labels[i] == variable) && row >= 0 {
			values = append(values, a.rows[row].v)
		}
	}
	return values
}

func total(values []int64) (sum int64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// tests are conditions in CQL and in Go, in which # is the variable that they define.
var tests = []struct {
	text  string
	holds func(a attempt, self byte) bool
}{
	{"true", func(attempt, byte) bool { return true }},
	{"v < 2", func(a attempt, _ byte) bool { return a.current().v < 2 }},
	{"#.v > 0", func(a attempt, _ byte) bool { return a.current().v > 0 }},
	{"#.v >= prev(#.v)", func(a attempt, _ byte) bool {
		row := a.first + len(a.labels) - 1
		return row >= 1 && a.rows[row].v >= a.rows[row-1].v
	}},
	{"v <> prev(v, 2)", func(a attempt, _ byte) bool {
		row := a.first + len(a.labels) - 1
		return row >= 2 && a.rows[row].v != a.rows[row-2].v
	}},
	{"v >= A.v", func(a attempt, _ byte) bool {
		as := a.of('A', 0)
		return len(as) > 0 && a.current().v >= as[len(as)-1]
	}},
	{"v <> first(v) or count(*) = 1", func(a attempt, _ byte) bool { return a.current().v != a.rows[a.first].v || len(a.labels) == 1 }},
	{"sum(#.v) < 5", func(a attempt, self byte) bool { return total(a.of(self, 0)) < 5 }},
	{"count(B.*) % 2 = 0", func(a attempt, _ byte) bool { return len(a.of('B', 0))%2 == 0 }},
	{"coalesce(v <= last(#.v, 1), true)", func(a attempt, self byte) bool {
		own := a.of(self, 0)
		return len(own) < 2 || a.current().v <= own[len(own)-2]
	}},
	{"coalesce(avg(C.v), 0) < 2", func(a attempt, _ byte) bool {
		cs := a.of('C', 0)
		return len(cs) == 0 || total(cs) < 2*int64(len(cs))
	}},
}

const measures = "first(id) as began, count(*) as n, sum(A.v) as a, last(B.v, 1) as b, first(C.v, 1) as c, classifier() as ended"

func (a attempt) measured() string {
	at := func(values []int64, i int) string {
		if i < 0 || i >= len(values) {
			return "NULL"
		}
		return fmt.Sprint(values[i])
	}
	began, sum, ended := "NULL", "NULL", "NULL"
	if a.labels != "" {
		began, ended = fmt.Sprint(a.rows[a.first].id), a.labels[len(a.labels)-1:]
	}
	if as := a.of('A', 0); len(as) > 0 {
		sum = fmt.Sprint(total(as))
	}
	bs := a.of('B', 0)
	return fmt.Sprint(a.rows[0].k, " ", began, " ", len(a.labels), " ", sum, " ", at(bs, len(bs)-2), " ", at(a.of('C', 0), 1), " ", ended)
}

// A backtracker is the plain twin of package pattern. It tries every way in turn, as the standard describes.
type backtracker struct {
	pattern *ast.Pattern
	tests   map[byte]int // by variable
	within  time.Duration
	absent  bool // The pattern ends in NOT X.
	overlap bool
	steps   int
}

// maxSteps is where the twin, which does take exponential time, gives up on a case.
const maxSteps = 50_000

func (b *backtracker) inTime(a attempt, row int) bool {
	return row < len(a.rows) && (b.within == 0 || a.rows[row].at < a.rows[a.first].at.Add(b.within))
}

// try calls then with each way in which a pattern extends an attempt, the preferred one first, until that returns true.
func (b *backtracker) try(p *ast.Pattern, a attempt, then func(attempt) bool) bool {
	b.steps++
	switch {
	case b.steps > maxSteps:
		return true
	case p.Kind == ast.OneRow:
		variable := p.Variable.Text[0]
		if !b.inTime(a, a.first+len(a.labels)) {
			return false
		}
		a.labels += p.Variable.Text
		return tests[b.tests[variable]].holds(a, variable) && then(a)
	case p.Kind == ast.Alternation:
		return slices.ContainsFunc(p.Parts, func(part *ast.Pattern) bool { return b.try(part, a, then) })
	case p.Kind == ast.Repetition:
		return b.repeat(p, 0, a, then)
	case len(p.Parts) == 0:
		return then(a)
	default:
		rest := &ast.Pattern{Kind: ast.Sequence, Parts: p.Parts[1:]}
		return b.try(p.Parts[0], a, func(a attempt) bool { return b.try(rest, a, then) })
	}
}

func (b *backtracker) repeat(p *ast.Pattern, done int, a attempt, then func(attempt) bool) bool {
	again := func() bool {
		return done != p.Max && b.try(p.Parts[0], a, func(longer attempt) bool {
			if done >= p.Min && longer.labels == a.labels {
				return then(longer)
			}
			return b.repeat(p, done+1, longer, then)
		})
	}
	switch {
	case done < p.Min:
		return again()
	case p.Reluctant:
		return then(a) || again()
	default:
		return again() || then(a)
	}
}

// matches returns the measures of each match in one partition. No more rows come before the time now.
func (b *backtracker) matches(rows []tick, now tuple.Time) (found []string) {
	for first := 0; first < len(rows); first++ {
		b.try(b.pattern, attempt{rows: rows, first: first}, func(a attempt) bool {
			for row := a.first + len(a.labels); b.absent && b.inTime(a, row); row++ {
				if rows[row].v == 3 {
					return false
				}
			}
			if b.absent && now < rows[a.first].at.Add(b.within) {
				return false
			}
			found = append(found, a.measured())
			if !b.overlap {
				first += max(len(a.labels)-1, 0)
			}
			return true
		})
	}
	return found
}

func randomPattern(r *rand.Rand, depth int) *ast.Pattern {
	switch choice := r.IntN(6); {
	case depth == 0 || choice == 0:
		return &ast.Pattern{Variable: ast.Name{Text: string(rune('A' + r.IntN(3)))}}
	case choice <= 2:
		p := &ast.Pattern{Kind: ast.Repetition, Parts: []*ast.Pattern{randomPattern(r, depth-1)}, Min: r.IntN(3), Max: ast.NoLimit, Reluctant: r.IntN(3) == 0}
		if r.IntN(2) == 0 {
			p.Max = p.Min + r.IntN(3)
		}
		return p
	default:
		kind := []ast.PatternKind{ast.Sequence, ast.Sequence, ast.Alternation}[choice-3]
		return &ast.Pattern{Kind: kind, Parts: []*ast.Pattern{randomPattern(r, depth-1), randomPattern(r, depth-1)}}
	}
}

// randomBacktracker returns a matcher, and the MATCH_RECOGNIZE that says the same.
func randomBacktracker(r *rand.Rand) (*backtracker, string) {
	b := &backtracker{pattern: randomPattern(r, 3), tests: map[byte]int{}, overlap: r.IntN(2) == 0}
	text := "(" + b.pattern.String() + ") (A B C){0}" // Measures need every variable to be in the pattern.
	var defined []string
	for _, variable := range []byte("ABC") {
		b.tests[variable] = r.IntN(len(tests))
		defined = append(defined, fmt.Sprintf("%c as %s", variable, strings.ReplaceAll(tests[b.tests[variable]].text, "#", string(variable))))
	}
	clause := "(" + text + ")"
	if r.IntN(2) == 0 {
		b.within, b.absent = time.Duration(1+r.IntN(8))*time.Second, r.IntN(3) == 0
		if b.absent {
			b.pattern = &ast.Pattern{Kind: ast.Sequence, Parts: []*ast.Pattern{b.pattern, {Variable: ast.Name{Text: "C"}}}}
			clause, defined = "("+text+" C not X)", append(defined, "X as v = 3")
		}
		clause += fmt.Sprintf(" within interval %d seconds", b.within/time.Second)
	}
	skip := map[bool]string{false: "past last row", true: "to next row"}[b.overlap]
	return b, fmt.Sprintf("match_recognize (partition by k order by tstamp measures %s after match skip %s pattern %s define %s)",
		measures, skip, clause, strings.Join(defined, ", "))
}

func TestPatternsAgreeWithBacktracking(t *testing.T) {
	vmtest.OnBothEngines(t, holdPatternsToBacktracking)
}

func holdPatternsToBacktracking(t *testing.T) {
	r, matched := rand.New(rand.NewPCG(18, 1)), 0
	for range 1000 {
		w, partitions := newWorld(t, "create table T (id integer, k integer, v integer)"), make([][]tick, 2)
		for id := range int64(r.IntN(25)) {
			w.now = w.now.Add(time.Duration(r.IntN(3)) * time.Second / 2)
			row := tick{id, r.Int64N(2), r.Int64N(4), w.now}
			partitions[row.k] = append(partitions[row.k], row)
			if err := w.rows("T").Append(row.at, tuple.IntValue(id), tuple.IntValue(row.k), tuple.IntValue(row.v)); err != nil {
				t.Fatal(err)
			}
		}
		b, clause := randomBacktracker(r)
		want := slices.Concat(b.matches(partitions[0], w.now), b.matches(partitions[1], w.now))
		if b.steps > maxSteps {
			continue
		}
		matched += len(want)
		rows, err := w.run(w.mustPlan(t, "select * from T "+clause, cql.Options{}))
		expectMatches(t, clause, partitions, rows, err, want)

		b.steps = -maxSteps
		want = slices.Concat(b.matches(partitions[0], math.MaxUint64), b.matches(partitions[1], math.MaxUint64))
		rows, err = w.follow(r, w.mustPlan(t, "select istream(*) from T "+clause, cql.Options{}))
		expectMatches(t, "continuous "+clause, partitions, rows, err, want)
	}
	if matched < 3000 {
		t.Errorf("only %d matches were compared", matched)
	}
}

// follow gives a continuous query the rows of T, a few at a time, and then closes its input.
func (w *world) follow(r *rand.Rand, q *cql.Query) (rows [][]tuple.Value, err error) {
	w.now = epoch
	watcher, err := w.watch(q)
	for all, from := w.rows("T"), 0; err == nil && from < all.Len(); {
		to := min(from+1+r.IntN(4), all.Len())
		err, from = cmp.Or(watcher.Advance(all.Time(from)), watcher.push("T", all, from, to)), to
	}
	if err == nil {
		err = watcher.Finish()
	}
	for _, row := range watcher.rows {
		rows = append(rows, row[1:])
	}
	return rows, err
}

func expectMatches(t *testing.T, clause string, partitions [][]tick, rows [][]tuple.Value, err error, want []string) {
	t.Helper()
	got := make([]string, len(rows))
	for i, row := range rows {
		got[i] = strings.Trim(fmt.Sprint(row), "[]")
	}
	slices.Sort(got)
	slices.Sort(want)
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s\nover %v\ngot  %q, %v\nwant %q", clause, partitions, got, err, want)
	}
}

// These take a backtracking matcher a time that doubles with each row.
func TestNoPatternTakesExponentialTime(t *testing.T) {
	w := newWorld(t, "create table T (v integer)")
	for row := range int64(500) {
		if err := w.rows("T").Append(w.now, tuple.IntValue(1<<(row%50))); err != nil {
			t.Fatal(err)
		}
	}
	for clause, want := range map[string]string{
		"pattern ((A+)+ Z) define Z as v < 0":                            "[[0]]",
		"pattern ((A | B)* Z) define Z as v < 0":                         "[[0]]",
		"pattern ((A?){200} A{200} Z) define Z as v < 0":                 "[[0]]",
		"pattern ((A | B)* Z) define Z as count(A.*) % 2 = 3 and v < 0":  "[[0]]",
		"pattern ((A | B)* Z) define Z as sum(A.v) = -1":                 "partial matches in one partition, and the limit is 65536",
		"pattern (((A{10}){10}){11})":                                    "the limit is 1000",
		"pattern ((((A{0}){1000}){1000}){2000000000}) define A as v < 0": "the limit is 1000",
	} {
		q, err := w.plan("select count(*) from T match_recognize (measures count(*) as n "+clause+")", cql.Options{})
		var rows [][]tuple.Value
		if err == nil {
			rows, err = w.run(q)
		}
		if got := fmt.Sprint(rows, err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", clause, got, want)
		}
	}
}
