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
	"github.com/hwcache/hwcache/tuple"
)

// BenchmarkCallbackLatency measures the time from the start of an insert, through an
// automaton, until a client receives its send, at 1,000 events a second. The peer is
// another process that echoes bytes over the same kind of socket.
func BenchmarkCallbackLatency(b *testing.B) {
	ours := startHwcache(b)
	ours.exec("create table Pings (n integer)")
	for _, network := range []string{"unix", "tcp"} {
		b.Run(network, func(b *testing.B) {
			callback, echo := callbackRoundTrip(b, ours.dial(network)), echoRoundTrip(b, startEcho(b, network))
			var ourTimes, echoTimes []time.Duration
			for b.Loop() {
				ourTimes, echoTimes = timeRoundTrips(b, ourTimes, callback), timeRoundTrips(b, echoTimes, echo)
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

// A roundTrip sends a number and returns the one that comes back.
type roundTrip func(n int64) (int64, error)

func timeRoundTrips(b *testing.B, times []time.Duration, travel roundTrip) []time.Duration {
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

func callbackRoundTrip(b *testing.B, client *clients.Client) roundTrip {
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

func echoRoundTrip(b *testing.B, socket net.Conn) roundTrip {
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
