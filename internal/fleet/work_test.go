package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
)

const queries = `
create stream PerHost as select wtime(*) as t, daddr, sum(nbytes) as bytes from Flows [range 3 seconds slide 1 second] group by daddr;
create stream Sized as select istream(daddr, dport, nbytes, source_site) from Flows where nbytes > 10;
create stream PerPort as select wtime(*) as t, dport, count(*) as n, avg(nbytes) as mean, count(distinct source_site) as sites
	from Sized [range 2 seconds slide 1 second] group by dport;
create stream Largest as select * from Flows [range 1 second slide 1 second] order by nbytes desc, sport limit 2;
create stream PerBucket as select tb, dport, sum(nbytes) as bytes, rank() over (partition by tb order by sum(nbytes)) as place
	from Flows group by time / 2 as tb, dport;
create stream Recent as select sport, sum(nbytes) over (partition by daddr order by tstamp range 1 second preceding) as bytes from Flows where sport % 10 = 0;
create stream Senders as select istream(distinct saddr) from Flows [range 2 seconds slide 1 second];`

// inTables is an automaton that keeps all its state in a table.
const inTables = `subscribe f to Flows; associate usage with BWUsage; identifier host; int total;
behavior {
	host = Identifier(f.daddr);
	total = f.nbytes + seqElement(lookup(usage, host, Sequence('', 0)), 1);
	insert(usage, host, Sequence(f.daddr, total));
	if (f.sport % 10 == 0) send(f.sport);
}`

// inVariables is an automaton that counts each host's flows in variables, and reports every tenth flow.
const inVariables = `subscribe f to Flows; map seen; identifier host; int n;
initialization { seen = Map(int); }
behavior {
	host = Identifier(f.daddr);
	n = 1 + lookup(seen, host, 0);
	insert(seen, host, n);
	if (n % 10 == 0) send(f.daddr, n);
}`

var resultQueries = []string{
	"select t, daddr, bytes from PerHost order by 1, 2",
	"select t, dport, n, mean, sites from PerPort order by 1, 2",
	"select sport, nbytes from Largest",
	"select tb, dport, bytes, place from PerBucket order by 1, 2",
	"select sport, bytes from Recent order by 1",
	"select saddr from Senders order by 1",
	"select ipaddr, bytes from BWUsage order by 1",
	"select message from Sends order by 1",
}

func (w *world) job(automaton string) Options {
	return Options{Partitions: 2, PartitionKeys: []string{"Flows=daddr"}, Job: []string{w.file("job.cql", queries), w.file("count.gapl", automaton)}}
}

// A traffic is a pair of sites that export the job's input.
type traffic struct {
	sites []*node
	rows  int
}

func (w *world) startTraffic(job Options) *traffic {
	t := new(traffic)
	for _, name := range []string{"a", "b"} {
		t.sites = append(t.sites, w.join(Options{Site: name, Export: flows, Partitions: job.Partitions, PartitionKeys: job.PartitionKeys}))
	}
	return t
}

func (t *traffic) add(rows int) {
	for _, site := range t.sites {
		site.addFlows(t.rows, rows)
		t.rows += rows
	}
}

// burst adds rows at each site and waits until the broker has some of them.
func (t *traffic) burst() {
	t.add(500)
	for _, site := range t.sites {
		site.Await("0", func() string { return fmt.Sprint(site.member.links[0].backlog()) })
	}
}

func (w *world) startCollector(dir string, job Options) *node {
	job.Collect = true
	return w.joinAt(dir, job)
}

// oneCache computes the expected results. It runs the job unpartitioned on the
// stream's first rows, with the broker's timestamps.
func (w *world) oneCache(automaton string, rows int) *node {
	deliveries, err := w.session().read(rowsSubject("*", "Flows", "*"), 0)
	w.Check(err)
	ctx, d, one := w.t.Context(), <-deliveries, &node{world: w}
	one.cache, err = cache.Open(cache.Options{Replay: true, ReplayFrom: d.at.Time})
	w.Check(err)
	w.Cleanup(func() { one.cache.Close() })
	w.Check(declareStreams(ctx, one.cache))
	for statement := range strings.SplitSeq(strings.TrimSuffix(queries, ";"), ";") {
		one.ask(statement)
	}
	sends := new(engine)
	_, err = one.cache.Register(ctx, cache.AutomatonSpec{Name: "count", Source: automaton, OnSend: sends.keepSends})
	w.Check(err)
	feed, err := one.cache.Feed(ctx, cache.FeedOptions{})
	w.Check(err)
	for ; ; d = <-deliveries {
		w.Check(feed.Insert("Flows", must(convertRows(d.parts[0].rows, d.site, withOrigin(standard.Flows), d.at.Time))))
		rows -= int(d.rows())
		if rows == 0 {
			break
		}
	}
	w.Check(feed.Advance(d.at.Time.Add(time.Minute)))
	w.Check(one.cache.Create(ctx, sendsTable))
	must(one.cache.Insert(ctx, sendsTable.Name, sends.outbox.entries[0].rows))
	return one
}

func (n *node) awaitResultsOf(one *node) {
	n.t.Helper()
	for _, query := range resultQueries {
		want := one.ask(query)
		if want == "" && !strings.Contains(query, "BWUsage") { // Only one of the automata writes BWUsage.
			n.t.Fatalf("%s gave nothing to compare", query)
		}
		n.await(query, want)
	}
}

func (n *node) awaitSends(t *traffic) {
	n.t.Helper()
	n.await("select count(*) from Sends", fmt.Sprint(t.rows/10))
}

func TestKillsChangeNoResult(t *testing.T) {
	for start, automaton := range map[string]string{"from a checkpoint": inTables, "from the first message": inVariables} {
		t.Run(start, func(t *testing.T) {
			w := newWorld(t, "max_payload: 4KB") // so that the results of one step fill many messages
			job := w.job(automaton)
			traffic, collector := w.startTraffic(job), w.startCollector("", job)
			first, second := w.startWorker(job, 0), w.startWorker(job, 1)
			for round := range 3 {
				traffic.burst()
				// At this point windows are open, and some results have been published since the last checkpoint.
				collector.await("select count(*) > 0 from PerPort [range 1 second]", "true")
				traffic.burst()
				sent := collector.ask("select count(*) from Sends")
				traffic.burst()
				collector.await("select count(*) > "+sent+" from Sends", "true")
				first.Kill()
				if round == 1 {
					w.broker.Kill()
					w.broker.Restart()
				}
				traffic.burst()
				first.Restart()
				w.awaitLog(first, "starting from", round+2)
			}
			second.Kill()
			traffic.burst()
			w.startWorker(job, 0, 1) // This worker takes over one partition and competes for the other.
			traffic.burst()
			collector.awaitResultsOf(w.oneCache(automaton, traffic.rows))
			collector.await("select sum(lost), sum(gaps) from Fleet", "0 0")
			w.awaitLog(first, "starting "+start, 2)
		})
	}
}

func TestATakeoverNeedsOnlyTheStreamSinceTheLastCopy(t *testing.T) {
	w := newWorld(t, "max_payload: 16KB") // A backup is larger than this, so it must be sent in chunks.
	job := w.job(inTables)
	job.Job = append(job.Job, w.file("forgetful.gapl", "subscribe f to Flows; int n; behavior { n = n + 1; }"))
	traffic, collector, worker := w.startTraffic(job), w.startCollector("", job), w.startWorker(job, 0, 1)
	traffic.burst()
	collector.awaitSends(traffic)
	collector.await("select sum(bytes) from BWUsage", "499500")
	worker.Stop()
	w.Check(w.session().stream.Purge(t.Context()))
	traffic.burst()
	successor := w.startWorker(job, 0, 1)
	collector.await("select sum(bytes) from BWUsage", "999000")
	collector.awaitSends(traffic)
	w.awaitLog(successor, "the variable n of forgetful", 2)
	w.awaitLog(successor, "rows of the windows that were open", 2)

	// The first worker restarts with a data folder that is out of date.
	successor.Stop()
	w.Check(w.session().stream.Purge(t.Context()))
	traffic.burst()
	worker.Restart()
	collector.await("select sum(bytes) from BWUsage", "1498500")
	collector.awaitSends(traffic)
}

func TestWindowsWaitForADeadPartitionAcrossARestartOfTheCollector(t *testing.T) {
	w, dir := newWorld(t, ""), t.TempDir()
	job := w.job(inTables)
	traffic, collector := w.startTraffic(job), w.startCollector(dir, job)
	w.startWorker(job, 0)
	second := w.startWorker(job, 1)
	traffic.burst()
	collector.await("select count(*) > 0 from PerPort", "true")
	second.Kill()
	traffic.burst()
	collector.awaitLink("combine job", "lag > 0, problem", "true windows wait for partition 1; is a worker running it?")
	collector.member.Close()
	const windows = "select t, dport, n, mean, sites from PerPort order by 1, 2"
	before, senders := collector.ask(windows), collector.ask("select count(*) from Senders")
	collector.leave()

	collector = w.startCollector(dir, job)
	second.Restart()
	one := w.oneCache(inTables, traffic.rows)
	w.Await(one.ask(windows), func() string { return before + "\n" + collector.ask(windows) })
	collector.await("select count(*) + "+senders+" from Senders", one.ask("select count(*) from Senders"))
}

func TestAJobReadsPulledTables(t *testing.T) {
	w := newWorld(t, "")
	office := w.join(Options{Push: []string{"Allowances"}}, "insert into Allowances values ('10.0.0.1', 5)")
	office.awaitLink("push Allowances", "up", "true")
	job := Options{Partitions: 2, Pull: []string{"Allowances"}, Job: []string{w.file("job.cql", `
		create stream Limited as select source_site as site, count(*) as n, max(bytes) as allowed
		from Flows [range 1 hour slide 1 second] join Allowances on ipaddr = daddr group by source_site`)}}
	w.startWorker(job, 0, 1)
	collector := w.startCollector("", job)
	w.startTraffic(job).burst()
	const latest = "select site, n, allowed from Limited [partition by site rows 1] order by 1"
	collector.await(latest, "a 39 5\nb 38 5")
	office.ask("update Allowances set bytes = 6")
	collector.await(latest, "a 39 6\nb 38 6")
}

func TestBadJobsAreRefused(t *testing.T) {
	w := newWorld(t)
	const total = "create stream T as select count(*) as n from Flows [range 1 second slide 1 second];\n"
	for text, want := range map[string]string{
		total + "create stream L as select last(nbytes) from Flows [range 1 second slide 1 second]": "job.cql:2:27: this query cannot be split",
		total + "create stream U as select istream(n) from T":                                       "run what reads it in the collector",
		"select 1":                   "a job has only",
		"create table T (n integer)": "reads no stream",
		"create stream U as select istream(name) from Dns": "Dns has no column nonesuch",
	} {
		options := Options{Partitions: 2, PartitionKeys: []string{"Dns=nonesuch"}, Job: []string{w.file("job.cql", text)}}
		if _, err := loadJob(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestAFaultInAJobIsCountedAndKeptOutOfTheLog(t *testing.T) {
	w := newWorld(t, "")
	job := Options{Partitions: 1, Job: []string{w.file("job.gapl", "subscribe u to Urls; behavior { send(toInt(u.host)); }")}}
	site := w.join(Options{Site: "a", Export: []string{"Urls"}})
	site.ask("insert into Urls values (6, '10.0.0.1', 1, '10.0.0.2', 443, 'secret.example', '', 1)")
	process := w.startWorker(job, 0)
	w.awaitLog(process, "rows were lost", 1)
	if log := process.Log(); strings.Contains(log, "secret") || !strings.Contains(log, "job.gapl:1:") {
		t.Errorf("the log should have the place of the fault, and not its cause:\n%s", log)
	}
	job.Work, job.Dir = []int{0}, t.TempDir()
	w.join(job).await("select link, lost, reason contains 'secret.example' from FleetLosses", "work 0 1 true")
}

func TestARemovalFromAJobsTableReachesTheCollector(t *testing.T) {
	w := newWorld(t, "")
	job := Options{Partitions: 1, Job: []string{w.file("job.gapl", `subscribe u to UserEvents; associate usage with BWUsage;
		behavior { if (u.logtype == 'leave') remove(usage, u.application); else insert(usage, row<BWUsage>{ipaddr: u.application}); }`)}}
	site, collector := w.join(Options{Site: "a", Export: []string{"UserEvents"}}), w.startCollector("", job)
	w.startWorker(job, 0)
	site.ask("insert into UserEvents values ('x', 'come', ''), ('y', 'come', ''), ('z', 'come', '')")
	collector.await("select count(*) from BWUsage", "3")
	site.ask("insert into UserEvents values ('x', 'leave', ''), ('y', 'leave', ''), ('y', 'come', ''), ('w', 'come', '')")
	collector.await("select ipaddr from BWUsage order by 1", "w\ny\nz")
}
