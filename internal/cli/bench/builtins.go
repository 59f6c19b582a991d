package bench

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// builtinCalls has a statement for each common builtin, or for a pair that undo each other. Each iteration runs
// it four times with a different key for $, because the machine caches its last look-up.
var builtinCalls = []struct{ name, statement string }{
	{"String", "s = String($, n);"},
	{"Identifier", "id = Identifier($, n);"},
	{"length", "x = length($);"},
	{"lower", "s = lower(host);"},
	{"contains", "b = contains(host, 'example');"},
	{"startsWith", "b = startsWith(host, 'WWW.');"},
	{"endsWith", "b = endsWith(host, '.org');"},
	{"matches", "b = matches(host, '[a-z]+[.]org');"},
	{"float", "y = float(i);"},
	{"floor", "x = floor(r);"},
	{"min", "x = min(i, n);"},
	{"max", "x = max(i, n);"},
	{"abs", "x = abs(i);"},
	{"power", "y = power(r, r);"},
	{"sqrt", "y = sqrt(r);"},
	{"inNetwork", "b = inNetwork($, '10.0.0.0/8');"},
	{"IP4Addr", "x = IP4Addr($);"},
	{"IP4Mask", "x = IP4Mask(n);"},
	{"matchNetwork", "b = matchNetwork($, n, n);"},
	{"tstampNow", "u = tstampNow();"},
	{"tstampDelta", "u = tstampDelta(t, i, false);"},
	{"tstampDiff", "x = tstampDiff(t, u);"},
	{"Timestamp", "u = Timestamp(date);"},
	{"yearIn", "x = yearIn(t);"},
	{"monthInYear", "x = monthInYear(t);"},
	{"dayInMonth", "x = dayInMonth(t);"},
	{"dayInWeek", "x = dayInWeek(t);"},
	{"hourInDay", "x = hourInDay(t);"},
	{"minuteInHour", "x = minuteInHour(t);"},
	{"secondInMinute", "x = secondInMinute(t);"},
	{"periodStart", "u = periodStart(t, 'month', 1, '');"},
	{"periodEnd", "u = periodEnd(t, 'month', 1, '');"},
	{"Sequence", "q = Sequence($, i);"},
	{"Sequence + append", "q = Sequence($); append(q, i);"},
	{"seqElement", "x = seqElement(pair, 1);"},
	{"seqSize", "x = seqSize(pair);"},
	{"Map", "fresh = Map(int);"},
	{"Map + destroy", "fresh = Map(int); destroy(fresh);"},
	{"insert", "insert(counts, $, i);"},
	{"remove + insert", "remove(counts, $); insert(counts, $, i);"},
	{"hasEntry", "b = hasEntry(counts, $);"},
	{"lookup", "x = lookup(counts, $);"},
	{"mapSize", "x = mapSize(counts);"},
	{"frequent", "frequent(counts, $, 1000);"},
	{"Iterator (256 keys)", "it = Iterator(counts);"},
	{"hasNext", "b = hasNext(it);"},
	{"hasNext + next", "if (!hasNext(it)) it = Iterator(counts); id = next(it);"},
	{"Window", "empty = Window(real, ROWS, 100);"},
	{"append (window)", "append(w, r);"},
	{"winSize", "x = winSize(w);"},
	{"winElement", "y = winElement(w, n);"},
	{"append + average", "append(w, r); y = average(w);"},
	{"append + stdDev", "append(w, r); y = stdDev(w);"},
	{"append + winMax", "append(w, r); y = winMax(w);"},
	{"append + lsqrf", "u = tstampDelta(u, 1, false); append(timed, r, u); q = lsqrf(timed);"},
	{"insert (table)", "insert(usage, $, Sequence($, i));"},
	{"lookup (table)", "q = lookup(usage, $);"},
	{"mapMax (256 rows)", "q = mapMax(usage, 1);"},
	{"currentTopic", "s = currentTopic();"},
	{"currentEvent", "e = currentEvent();"},
	{"send", "send($, i);"},
	{"publish", "publish('Published', $, i);"},
	{"print (discarded)", "print($);"},
}

// builtinFrame takes its operands from the event, so that the compiler cannot fold them into constants.
const builtinFrame = `
subscribe job to Jobs;
associate usage with BWUsage;
int i, n, x; real r, y; bool b; tstamp t, u; string s, host, date, key1, key2, key3, key4;
identifier id; sequence q, pair; map counts, fresh; window w, timed, empty; iterator it; event e;
initialization {
    counts = Map(int); w = Window(real, ROWS, 100); timed = Window(real, SECS, 100); u = tstampNow();
    while (i < 256) {
        s = String('10.0.0.', i);
        insert(counts, s, i); insert(usage, s, Sequence(s, i)); append(w, float(i));
        i += 1;
    }
    it = Iterator(counts);
}
behavior {
    n = job.n; r = float(n) / 7.0; t = job.tstamp; host = job.host; date = job.date; pair = Sequence(host, n);
    key1 = String('10.0.0.', n); key2 = String('10.0.0.', 2 * n); key3 = String('10.0.0.', 3 * n); key4 = String('10.0.0.', 4 * n);
    i = 0;
    while (i < job.turns) { %s i += 1; }
}`

const (
	callsPerTurn = 4
	// minRunTime is long compared with the overhead of an event, and short enough that few runs are preempted.
	minRunTime = 250 * time.Microsecond
)

// measureBuiltins reports the time of each statement, minus that of an empty loop.
func measureBuiltins(ctx context.Context, period time.Duration, emit func(Result)) error {
	bare, err := timeStatement(ctx, period/5, "")
	if err != nil {
		return err
	}
	for _, call := range builtinCalls {
		each, err := timeStatement(ctx, period/20, call.statement)
		if err != nil {
			return fmt.Errorf("%s: %w", call.name, err)
		}
		emit(Result{Case: call.name, Value: max(each-bare, 0), Unit: "ns"})
	}
	return nil
}

// timeStatement uses the automaton's own busy time, which excludes the cost of waking it.
func timeStatement(ctx context.Context, period time.Duration, statement string) (nanoseconds float64, err error) {
	var body strings.Builder
	for i := range callsPerTurn {
		body.WriteString(strings.ReplaceAll(statement, "$", fmt.Sprint("key", i+1)))
	}
	err = withRig(ctx, func(r *rig) error {
		r.open(cache.Options{StreamBytes: ringBytes},
			"create table Jobs (turns integer, n integer, host varchar, date varchar)", "create table Published (key varchar, n integer)")
		automaton := r.register(fmt.Sprintf(builtinFrame, &body), func([]cache.Send) {})
		if r.err != nil {
			return r.err
		}
		turns := int64(4)
		run := func() (time.Duration, error) {
			before := r.cache.Status().Automata[0].Busy
			r.exec("insert into Jobs values (?, 24, 'WWW.example.org', '2026/01/31:23:59:00')", tuple.IntValue(turns))
			err := cmp.Or(r.drain(), automaton.Err())
			return r.cache.Status().Automata[0].Busy - before, err
		}
		for ; ; turns *= 2 {
			if each, err := median(ctx, 0, run); err != nil || each >= minRunTime {
				break // an error recurs in the runs below, which report it
			}
		}
		each, err := median(ctx, period, run)
		nanoseconds = float64(each) / float64(turns*callsPerTurn)
		return err
	})
	return nanoseconds, err
}
