package fleet

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

var leaderKills = flag.Int("leader-kills", 0, "how often to kill the leader of a cluster of three brokers; each takes 10 to 30 seconds")

// createStream creates a stream as an operator would, retrying until the broker is ready.
func (w *world) createStream(url string, config jetstream.StreamConfig) jetstream.JetStream {
	conn, err := nats.Connect(url, nats.MaxReconnects(-1))
	w.Check(err)
	w.Cleanup(conn.Close)
	js := must(jetstream.New(conn))
	config.Name, config.Subjects = fleetName, []string{fleetName + ".>"}
	w.Await("<nil>", func() string {
		_, err := js.CreateStream(w.t.Context(), config)
		return fmt.Sprint(err)
	})
	return js
}

func TestAStreamThatWouldDropUnreadRowsIsRefused(t *testing.T) {
	w := newWorld(t, "")
	w.createStream(w.broker.URL, jetstream.StreamConfig{Retention: jetstream.InterestPolicy})
	site := w.join(Options{Site: "a", Export: flows})
	site.addFlows(0, 5)
	site.awaitLink("export Flows", "lag, problem", "5 the stream hwcache has the retention policy Interest, and needs Limits")
}

func TestReplicasNeedABrokerThatOrdersConcurrentWrites(t *testing.T) {
	for version, admitted := range map[string]bool{"2.9.25": false, "2.10.18": false, "2.10.19": true, "2.11.0-RC.1": true, "3.0.0": true} {
		one, three := checkStream(&jetstream.StreamConfig{Replicas: 1}, version), checkStream(&jetstream.StreamConfig{Replicas: 3}, version)
		if one != nil || (three == nil) != admitted {
			t.Errorf("%s: with one replica %v; with three %v", version, one, three)
		}
	}
}

func TestAFullStreamMakesRowsWait(t *testing.T) {
	w := newWorld(t, "")
	js := w.createStream(w.broker.URL, jetstream.StreamConfig{MaxMsgs: 1, Discard: jetstream.DiscardNew, AllowDirect: true})
	site, hub := w.join(Options{Site: "a", Export: flows}), w.join(Options{Import: flows})
	site.addFlows(0, 5)
	hub.await(countFlows, "5 5")
	site.addFlows(5, 5)
	site.awaitLink("export Flows", "lag, problem contains 'maximum messages'", "5 true")
	w.Check(must(js.Stream(t.Context(), fleetName)).Purge(t.Context()))
	hub.await(countFlows, "10 10")
	site.awaitLink("export Flows", "moved, gaps", "10 0")
}

func TestDroppedMessagesAreAGapThoughTheirSiteSendsNoMore(t *testing.T) {
	w, dir := newWorld(t, ""), t.TempDir()
	site, hub := w.join(Options{Site: "a", Export: flows}), w.joinAt(dir, Options{Import: flows})
	site.addFlows(0, 5)
	hub.await(countFlows, "5 5")
	hub.leave()
	site.addFlows(5, 5)
	site.leave()
	w.Check(w.session().stream.Purge(t.Context()))
	w.joinAt(dir, Options{Import: flows}).awaitLink("import Flows", "up, gaps", "true 1")
}

func TestAGapInOneSubjectShowsAmongOthers(t *testing.T) {
	r := &reader{floor: 10, latest: map[string]uint64{}}
	got := []bool{r.track("a", 9, 11), r.track("b", 5, 21), r.track("a", 15, 22), r.track("b", 21, 23)}
	if !slices.Equal(got, []bool{false, false, true, false}) {
		t.Errorf("gaps: %v", got)
	}
}

func TestAStreamIsRecreatedWhileBeingRead(t *testing.T) {
	w := newWorld(t, "")
	site, hub := w.join(Options{Site: "a", Export: flows}), w.join(Options{Import: flows})
	for i := range 2 {
		site.addFlows(i, 1)
		hub.await("select count(*) from Flows", fmt.Sprint(i+1))
	}
	w.Check(w.session().js.DeleteStream(t.Context(), fleetName))
	site.addFlows(2, 1)
	hub.await(countFlows, "3 3")
	hub.awaitLink("import Flows", "gaps", "2") // The hub detects this gap itself, and the exporter reports it too.
}

func TestKillingTheLeaderOfAClusterChangesNoResult(t *testing.T) {
	if *leaderKills == 0 {
		t.Skip("needs -leader-kills")
	}
	w := newWorld(t)
	brokers := w.StartCluster(testenv.Program(t, "nats-server"), 3)
	var urls []string
	for _, b := range brokers {
		urls = append(urls, b.URL)
	}
	w.broker = &fleetlab.Broker{URL: strings.Join(urls, ",")}
	js := w.createStream(w.broker.URL, jetstream.StreamConfig{Replicas: 3})
	w.Check(checkStream(&jetstream.StreamConfig{Replicas: 3}, js.Conn().ConnectedServerVersion()))
	awaitLeader := func() (leader string) {
		w.Await("2 followers are current", func() string {
			stream, err := js.Stream(t.Context(), fleetName)
			if err != nil {
				return err.Error()
			}
			cluster := stream.CachedInfo().Cluster
			leader = cluster.Leader
			return fmt.Sprint(len(slices.DeleteFunc(cluster.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current })), " followers are current")
		})
		return leader
	}

	job, tables := w.job(inTables), []string{"Allowances"}
	traffic, collector := w.startTraffic(job), w.startCollector("", job)
	office, hub := w.join(Options{Push: tables}, "insert into Allowances values ('a', 0)"), w.join(Options{Import: flows, Pull: tables})
	w.startWorker(job, 0, 1)
	w.startWorker(job, 1) // Both workers compete for this partition.
	traffic.burst()
	collector.awaitSends(traffic)
	hub.await("select bytes from Allowances", "0")
	for kill := 1; kill <= *leaderKills; kill++ {
		name := awaitLeader()
		leader := brokers[slices.IndexFunc(brokers, func(b *fleetlab.Broker) bool { return b.Name == name })]
		traffic.burst()
		traffic.add(20_000)
		stored := traffic.sites[0].member.links[0].moved.Load()
		w.Await("true", func() string { return fmt.Sprint(traffic.sites[0].member.links[0].moved.Load() > stored) })
		leader.Kill()
		office.ask("update Allowances set bytes = bytes + 1")
		traffic.burst()
		collector.awaitSends(traffic)
		hub.await("select bytes from Allowances", fmt.Sprint(kill))
		leader.Restart()
	}
	awaitLeader()
	hub.await(countFlows, fmt.Sprint(traffic.rows, " ", traffic.rows))
	collector.awaitResultsOf(w.oneCache(inTables, traffic.rows))
	for _, n := range append(traffic.sites, hub, collector) {
		n.await("select sum(lost), sum(gaps) from Fleet", "0 0")
	}
}
