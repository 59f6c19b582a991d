package peers

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// BenchmarkFleetWorker runs the job in examples/fleet two ways: in one worker that reads a
// backlog from JetStream, and in one plain cache that receives the same batches over a socket.
// Rates are in rows per second of the process's total processor time.
func BenchmarkFleetWorker(b *testing.B) {
	natsServer, hwcache := testenv.Program(b, "nats-server"), testenv.Binary(b)
	queries, automaton := filepath.Join(testenv.Checkout(b), "examples/fleet/traffic.cql"), filepath.Join(testenv.Checkout(b), "examples/fleet/usage.gapl")
	for _, load := range []struct{ batch, batches int }{{2000, 1500}, {20, 50_000}} {
		b.Run(fmt.Sprint(load.batch, "-rows-a-message"), func(b *testing.B) {
			lab, rows := &fleetlab.Lab{Host: b}, fleetFlows(b, load.batch)
			total := float64(load.batch * load.batches)
			const usage = "select count(*), sum(bytes) from BWUsage"
			for b.Loop() {
				alone := lab.Serve(hwcache, "-c", queries, "-c", automaton)
				for range load.batches {
					_, err := alone.Insert(b.Context(), "Flows", rows)
					lab.Check(err)
				}
				want := fmt.Sprint(min(load.batch, fleetHosts), " ", int64(total)*fleetFlowBytes)
				lab.Await(want, func() string { return alone.Ask(usage) })
				aloneTime := alone.Stop()

				broker := lab.StartBroker(natsServer, "")
				stored := fillStream(b, lab, lab.Serve(hwcache, "--nats", broker.URL, "--site", "first", "--export", "Flows"), broker.URL, rows, load.batches)
				job := []string{"--nats", broker.URL, "--job", queries, "--job", automaton}
				office := lab.Serve(hwcache, append(job, "--collect")...)
				worker := lab.Serve(hwcache, append(job, "--work", "all")...)
				lab.Await(want, func() string { return office.Ask(usage) })
				workerTime := worker.Stop()

				b.ReportMetric(total/workerTime.Seconds(), "worker-rows/s")
				b.ReportMetric(total/aloneTime.Seconds(), "one-cache-rows/s")
				b.ReportMetric(aloneTime.Seconds()/workerTime.Seconds(), "worker/one-cache")
				b.ReportMetric(total/broker.Stop().Seconds(), "broker-rows/s")
				b.ReportMetric(float64(stored)/total, "stored-B/row")
			}
		})
	}
}

const fleetHosts, fleetFlowBytes = 1000, 1400

func fleetFlows(b *testing.B, count int) *tuple.Batch {
	rows := tuple.NewBatch(standard.Flows.Schema)
	for i := range int64(count) {
		host := tuple.StringValue(fmt.Sprintf("10.0.%d.%d", i%fleetHosts/250, i%250))
		if err := rows.Append(0, tuple.IntValue(6), tuple.StringValue("198.51.100.17"), tuple.IntValue(40000+i), host,
			tuple.IntValue(440+i%10), tuple.IntValue(3), tuple.IntValue(fleetFlowBytes)); err != nil {
			b.Fatal(err)
		}
	}
	return rows
}

// fillStream exports rows from a site as one message, then republishes the message under the
// names of up to 10,000 other sites. It returns the number of bytes stored.
func fillStream(b *testing.B, lab *fleetlab.Lab, site *fleetlab.Server, url string, rows *tuple.Batch, messages int) uint64 {
	_, err := site.Insert(b.Context(), "Flows", rows)
	lab.Check(err)
	lab.Await(fmt.Sprint(rows.Len()), func() string { return site.Ask("select moved from Fleet [last]") })
	site.Stop()
	conn, err := nats.Connect(url)
	lab.Check(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	lab.Check(err)
	stream, err := js.Stream(b.Context(), "hwcache")
	lab.Check(err)
	first, err := stream.GetMsg(b.Context(), 1)
	lab.Check(err)
	var last [10_000]uint64
	for i := 1; i < messages; i++ {
		site := i % len(last)
		copied := &nats.Msg{Subject: fmt.Sprint("hwcache.rows.0.flows.site", site), Header: nats.Header{"Hwcache-Previous": {fmt.Sprint(last[site])}}, Data: first.Data}
		ack, err := js.PublishMsg(b.Context(), copied, jetstream.WithExpectLastSequencePerSubject(last[site]))
		lab.Check(err)
		last[site] = ack.Sequence
	}
	info, err := stream.Info(b.Context())
	lab.Check(err)
	return info.State.Bytes
}
