package cache_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const sharedStream = "create table S (k varchar, n integer, r real, t varchar)"

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// family returns the queries of named streams that differ only in their windows, and in a bound.
func family(random *rand.Rand) (queries []string) {
	shape := pick(random,
		"select k, sum(n) as a, count(*) as b from S %s group by k", "select istream(k, max(n) as a, count(distinct t) as b) from S %s group by k",
		"select avg(n) as a, min(t) as b from S %s", "select n / 4 as a, last(t) as b, min(r) as c from S %s group by n / 4",
		"select r, k, count(*) as a from S %s group by r, k", "select k, sum(cast(t as integer)) as a from S %s group by k",
		"select changes(k, sum(n) filter (where r > 0) as a) from S %s group by k")
	bound := pick(random, "", "where n > ?", "where ? >= n", "where r < ?", "where r >= ?.0 and t <> '3'", "where n between ? and 5", "where n < 7 and r > ?")
	for range 8 {
		window := fmt.Sprintf("[range %s slide %s] ", pick(random, "500 millis", "1 second", "2500 millis", "8 seconds", "unbounded"), pick(random, "1 second", "2 seconds"))
		queries = append(queries, fmt.Sprintf(shape, window+strings.Replace(bound, "?", fmt.Sprint(random.IntN(9)-4), 1)))
	}
	return queries
}

// playFamily runs some queries together over random rows. It returns what each has emitted and skipped, and how many have taken a partial result.
func playFamily(t *testing.T, options cache.Options, seed uint64, queries []string) (outputs [][]string, sharers int) {
	b, random := open(t, options, sharedStream), rand.New(rand.NewPCG(seed, 1))
	defer func() { b.must(b.Close()) }()
	var journals []*journal
	for i, query := range queries {
		b.run(fmt.Sprintf("create stream Q%d as %s", i, query))
		journals = append(journals, b.follow(fmt.Sprintf("select istream(*) from Q%d", i)))
	}
	schema := tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.Real}, tuple.Column{Type: tuple.String})
	now := tuple.TimeOf(morning)
	for range 24 {
		rows := tuple.NewBatch(schema)
		for range pick(random, 1, 300, 900) {
			text := fmt.Sprint(random.IntN(5))
			if random.IntN(5000) == 0 {
				text = "no number"
			}
			real := pick(random, -3, -0.5, math.Copysign(0, -1), 0, 2, 3.5, math.NaN(), math.Inf(1))
			b.must(rows.Append(now, tuple.StringValue(fmt.Sprint("k", random.IntN(1+random.IntN(9)))), tuple.IntValue(random.Int64N(12)-4), tuple.RealValue(real), tuple.StringValue(text)))
		}
		b.insert("S", rows)
		b.drain()
		pause := pick(random, 100*time.Millisecond, 250*time.Millisecond, 400*time.Millisecond, 1100*time.Millisecond)
		now = now.Add(pause)
		b.wait(pause)
	}
	for i, rows := range journals {
		faults, err := b.Exec(b.ctx, fmt.Sprintf("select faults from hwcache.queries where name = 'Q%d'", i))
		b.must(err)
		outputs = append(outputs, append(rows.all(), lines(faults.Rows)...))
		if regexp.MustCompile(`shares its work.*taken: [1-9]`).MatchString(b.explain(fmt.Sprint("q", i))) {
			sharers++
		}
	}
	return outputs, sharers
}

func (b *fixture) explain(name string) string {
	b.t.Helper()
	result, err := b.Exec(b.ctx, "explain stream "+name)
	b.must(err)
	return strings.Join(lines(result.Rows), "\n")
}

func TestAQueryThatSharesGivesWhatItWouldAlone(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, options cache.Options) {
		seeds, shared := 30, 0
		if testing.Short() {
			seeds = 6
		}
		for seed := range uint64(seeds) {
			queries := family(rand.New(rand.NewPCG(seed, 0)))
			together, sharers := playFamily(t, options, seed, queries)
			shared += sharers
			for i := 0; i < len(queries); i += 2 { // Two are too few to share.
				apart, sharers := playFamily(t, options, seed, queries[i:i+2])
				if sharers > 0 || !slices.EqualFunc(together[i:i+2], apart, slices.Equal) {
					t.Fatalf("seed %d: %q\ntogether %q\napart    %q", seed, queries[i:i+2], together[i:i+2], apart)
				}
			}
		}
		if shared < seeds*4 {
			t.Errorf("only %d queries shared their work", shared)
		}
	})
}

func TestQueriesShareOnlyWithTheirLike(t *testing.T) {
	b := open(t, cache.Options{}, sharedStream)
	var running []*cache.Query
	for _, like := range []string{"a%", "a%", "b%", "a%"} {
		query, err := b.prepare("select count(*) from S [range 1 second slide 1 second] where t like ?").Start(b.ctx, []tuple.Value{tuple.StringValue(like)}, discard)
		b.must(err)
		running = append(running, query)
	}
	b.drain()
	for i, query := range running {
		if plan := b.explain("`" + query.Name() + "`"); strings.Contains(plan, "with 2 others") != (i != 2) {
			t.Errorf("query %d:\n%s", i, plan)
		}
	}
	running[0].Stop()
	wantError(t, second(b.Exec(b.ctx, "explain stream `"+running[0].Name()+"`")), "running query", running[0].Name())
}

func TestACastSharesNothingWithAConversion(t *testing.T) {
	b := open(t, cache.Options{}, `create table S (j varchar);
		create stream Cast1 as select count(*) as n from S [range 1 second slide 1 second] where cast(j->>'v' as boolean);
		create stream Cast2 as select count(*) as n from S [range 2 seconds slide 1 second] where cast(j->>'v' as boolean);
		create stream Exact as select count(*) as n from S [range 1 second slide 1 second] where j->>'v';
		insert into S values `+strings.Repeat(`('{"v": " true"}'), `, 299)+`('{"v": "true"}')`)
	b.wait(time.Second)
	b.expect("select Cast1.n, Exact.n from Cast1, Exact", "300 1")
}

// playHalves inserts rows of which few pass a test of k, and then rows of which few pass a test of t. It returns the plan after each half.
func playHalves(b *fixture, stream string) (plans [2]string) {
	schema := tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.Int}, tuple.Column{Type: tuple.Real}, tuple.Column{Type: tuple.String})
	for half := range plans {
		rows := tuple.NewBatch(schema)
		for n := range int64(70_000) {
			texts := [2]string{"yes", "yes"}
			if n%100 != 0 {
				texts[half] = "no"
			}
			b.must(rows.Append(0, tuple.StringValue(texts[0]), tuple.IntValue(n), tuple.RealValue(0), tuple.StringValue(texts[1])))
		}
		b.insert("S", rows)
		b.drain()
		plans[half] = b.explain(stream)
	}
	return plans
}

// A test that rejects nothing goes last whatever it costs, so these orders do not depend on the machine's speed.
func TestFiltersAndLookupsFollowTheirSelectivities(t *testing.T) {
	t.Parallel()
	for query, orders := range map[string][2]string{
		"select n from S where t like 'y%' and k like 'y%'":           {`tests k LIKE 'y%' \([01]% pass.*then t LIKE`, `tests t LIKE.*then k LIKE 'y%' \(100% pass`},
		"select n from S join A on A.word = t join B on B.word = k":   {`looks up k = .*then t = `, `looks up t = .*then k = `},
		"select n from S where t <> 'no' and k <> 'no' and n + 1 > 0": {`tests k <> 'no'.*then t <> 'no' \(100% pass, \S+ a row\)$`, `tests t <> 'no'`},
	} {
		b := open(t, cache.Options{}, sharedStream+`; create table A (word varchar primary key); create table B (word varchar primary key);
			insert into A values ('yes'); insert into B values ('yes'); create stream Found as `+query)
		for half, plan := range playHalves(b, "Found") {
			if !regexp.MustCompile(orders[half]).MatchString(plan) {
				t.Errorf("%s, after half %d:\n%s", query, half+1, plan)
			}
		}
		b.expect("select count(*), sum(n) from Found", "1400 48930000")
	}
}
