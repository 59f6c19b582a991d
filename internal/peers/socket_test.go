package peers

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/workload"
	"github.com/hwcache/hwcache/tuple"
)

// chargeInRedis does what workload.Allowance does, after storing the flow.
const chargeInRedis = `#!lua name=allowance
redis.register_function('charge', function(keys, a)
	redis.call('XADD', 'Flows', 'MAXLEN', '~', 1000000, '*',
		'proto', a[1], 'saddr', a[2], 'sport', a[3], 'daddr', a[4], 'dport', a[5], 'npkts', a[6], 'nbytes', a[7])
	local most = redis.call('HGET', 'Allowances', a[4])
	if most then
		local used = redis.call('HINCRBY', 'BWUsage', a[4], a[7])
		if used > tonumber(most) then redis.call('PUBLISH', 'over', a[4]) end
	end
	return 0
end)`

// A socketFlow is the part of a Flows row that varies.
type socketFlow struct {
	daddr         string
	sport, nbytes int64
}

func socketFlows(count int) []socketFlow {
	addresses := make([]string, 256)
	for i := range addresses {
		addresses[i] = fmt.Sprint("192.168.1.", i)
	}
	flows := make([]socketFlow, count)
	for i := range flows {
		flows[i] = socketFlow{addresses[i*167%256], int64(1024 + i%50000), int64(40 + i*31%1460)}
	}
	return flows
}

// BenchmarkAllowanceSocket times events from the client's first row until the automaton has handled the last.
func BenchmarkAllowanceSocket(b *testing.B) {
	const passes = 40 // ours takes the flows this many times over, so that both run for about as long
	ours, redis, flows := startHwcache(b), startRedis(b), socketFlows(25_600)
	ctx, client := b.Context(), ours.client
	redis.ask("FUNCTION", "LOAD", chargeInRedis)
	for i := 0; i < 256; i += 2 {
		address := fmt.Sprint("192.168.1.", i)
		ours.exec("insert into Allowances values (?, ?)", tuple.StringValue(address), tuple.IntValue(1<<60))
		redis.ask("HSET", "Allowances", address, fmt.Sprint(int64(1<<60)))
	}
	sends, err := client.Register(ctx, clients.AutomatonSpec{Source: workload.Allowance})
	ours.check(err)
	defer sends.Close()
	batcher, err := client.Batcher(ctx, "Flows", clients.BatcherOptions{})
	ours.check(err)

	var ourTime, redisTime time.Duration
	for b.Loop() {
		start := time.Now()
		for range passes {
			for _, f := range flows {
				if err := batcher.Add(tuple.IntValue(6), tuple.StringValue("203.0.113.7"), tuple.IntValue(f.sport),
					tuple.StringValue(f.daddr), tuple.IntValue(443), tuple.IntValue(1), tuple.IntValue(f.nbytes)); err != nil {
					b.Fatal(err)
				}
			}
		}
		ours.check(batcher.Flush())
		ours.check(client.Drain(ctx))
		ourTime += time.Since(start)

		start = time.Now()
		for _, f := range flows {
			redis.pipeline("FCALL", "charge", "0", "6", "203.0.113.7", strconv.FormatInt(f.sport, 10), f.daddr, "443", "1", strconv.FormatInt(f.nbytes, 10))
		}
		redis.wait()
		redisTime += time.Since(start)
	}

	usage := ours.exec("select ipaddr, bytes from BWUsage")
	if keys := redis.ask("HLEN", "BWUsage"); keys != "128" || usage.Len() != 128 {
		b.Fatalf("%d addresses were charged, and %s in Redis", usage.Len(), keys)
	}
	for row := range usage.Len() {
		if theirs, _ := strconv.ParseInt(redis.ask("HGET", "BWUsage", usage.Text(row, 0)), 10, 64); usage.Int(row, 1) != passes*theirs {
			b.Fatalf("%s used %d bytes, and %d in Redis", usage.Text(row, 0), usage.Int(row, 1), passes*theirs)
		}
	}
	reportBesideRedis(b, float64(b.N*passes*len(flows))/ourTime.Seconds(), float64(b.N*len(flows))/redisTime.Seconds())
}

func reportBesideRedis(b *testing.B, ours, redis float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "events/s")
	b.ReportMetric(redis, "redis-events/s")
	b.ReportMetric(ours/redis, "x-redis")
}

// BenchmarkTextInsertSocket sends statements that differ only in their literals beside
// XADD of the same two columns. Both clients wait for the answers after every 250.
func BenchmarkTextInsertSocket(b *testing.B) {
	ours, redis, flows := startHwcache(b), startRedis(b), socketFlows(100_000)
	ours.exec("create table Usage (daddr varchar, nbytes integer)")
	pipeline := ours.client.Pipeline(b.Context())
	var ourTime, redisTime time.Duration
	var text []byte
	for b.Loop() {
		start := time.Now()
		for i, f := range flows {
			text = append(append(append(text[:0], "insert into Usage values ('"...), f.daddr...), "', "...)
			text = append(strconv.AppendInt(text, f.nbytes, 10), ')')
			if err := pipeline.Exec(string(text)); err != nil {
				b.Fatal(err)
			}
			if (i+1)%redisDepth == 0 {
				ours.check(pipeline.Wait())
			}
		}
		ourTime += time.Since(start)

		start = time.Now()
		for _, f := range flows {
			redis.pipeline("XADD", "Usage", "*", "daddr", f.daddr, "nbytes", strconv.FormatInt(f.nbytes, 10))
		}
		redis.wait()
		redisTime += time.Since(start)
	}
	const sumOfLast = `local sum = 0
		for _, e in ipairs(redis.call('XREVRANGE', 'Usage', '+', '-', 'COUNT', 1000)) do sum = sum + e[2][4] end
		return redis.call('XLEN', 'Usage') .. ' ' .. sum`
	status, err := ours.client.Status(b.Context())
	ours.check(err)
	table := status.Tables[slices.IndexFunc(status.Tables, func(t clients.TableStatus) bool { return t.Name == "Usage" })]
	got := fmt.Sprint(table.Inserted, ours.exec("select sum(nbytes) from Usage [rows 1000]").Int(0, 0))
	if want := redis.ask("EVAL", sumOfLast, "0"); got != want {
		b.Fatalf("the rows and the sum of the last are %s, and %s in Redis", got, want)
	}
	events := float64(b.N * len(flows))
	reportBesideRedis(b, events/ourTime.Seconds(), events/redisTime.Seconds())
}

// BenchmarkCallbackLatency times, at 1,000 events a second, the way from the start of an insert
// through an automaton to the client that gets its send. The peer is another process
// that echoes bytes over the same kind of socket.
func BenchmarkCallbackLatency(b *testing.B) {
	ours := startHwcache(b)
	ours.exec("create table Pings (n integer)")
	for _, network := range []string{"unix", "tcp"} {
		b.Run(network, func(b *testing.B) {
			callback, echo := callbackTrip(b, ours.dial(network)), echoTrip(b, startEcho(b, network))
			var ourTimes, echoTimes []time.Duration
			for b.Loop() {
				ourTimes, echoTimes = paceTrips(b, ourTimes, callback), paceTrips(b, echoTimes, echo)
			}
			slices.Sort(ourTimes)
			slices.Sort(echoTimes)
			b.ReportMetric(0, "ns/op")
			for _, p := range []int{50, 99} {
				got, bare := ourTimes[len(ourTimes)*p/100], echoTimes[len(echoTimes)*p/100]
				b.ReportMetric(got.Seconds()*1e6, fmt.Sprintf("p%d-µs", p))
				b.ReportMetric(bare.Seconds()*1e6, fmt.Sprintf("echo-p%d-µs", p))
				b.ReportMetric(float64(got)/float64(bare), fmt.Sprintf("p%d-x-echo", p))
			}
		})
	}
}

// A trip sends a number and returns the one that comes back.
type trip func(n int64) (int64, error)

func paceTrips(b *testing.B, times []time.Duration, travel trip) []time.Duration {
	ticker := time.NewTicker(time.Millisecond)
	defer ticker.Stop()
	for range 100 {
		<-ticker.C
		n, start := int64(len(times)), time.Now()
		got, err := travel(n)
		times = append(times, time.Since(start))
		if err != nil || got != n {
			b.Fatalf("sent %d and got %d: %v", n, got, err)
		}
	}
	return times
}

func callbackTrip(b *testing.B, client *clients.Client) trip {
	ctx := context.Background()
	sends, err := client.Register(ctx, clients.AutomatonSpec{Source: "subscribe p to Pings; behavior { send(p.n); }"})
	if err != nil {
		b.Fatal(err)
	}
	pipeline, rows := client.Pipeline(ctx), tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.Int}))
	rows.Extend(1)
	b.Cleanup(func() {
		sends.Close()
		if err := pipeline.Wait(); err != nil {
			b.Error(err)
		}
	})
	return func(n int64) (int64, error) {
		rows.SetInt(0, 0, n)
		if err := pipeline.Insert("Pings", rows); err != nil {
			return 0, err
		}
		if err := pipeline.Send(); err != nil {
			return 0, err
		}
		events, err := sends.Next(ctx)
		if err != nil {
			return 0, err
		}
		return events.Sends[0].Values[0].Int(), nil
	}
}

func echoTrip(b *testing.B, socket net.Conn) trip {
	b.Cleanup(func() { socket.Close() })
	var message []byte
	return func(n int64) (int64, error) {
		message = strconv.AppendInt(message[:0], n, 10)
		if _, err := socket.Write(message); err != nil {
			return 0, err
		}
		if _, err := io.ReadFull(socket, message); err != nil {
			return 0, err
		}
		return strconv.ParseInt(string(message), 10, 64)
	}
}
