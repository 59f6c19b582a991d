package peers

import (
	"bytes"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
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

// A flowSender sends the flows that it was made for some number of times, and returns when the server has taken them all.
type flowSender func(passes int)

// BenchmarkAllowanceSocket times events from the client's first row until the automaton has handled the last.
// hwcache gets as many connections as Redis does.
func BenchmarkAllowanceSocket(b *testing.B) {
	b.Run("plain-rows", func(b *testing.B) { benchmarkAllowanceSocket(b, plainRowSender) })
	b.Run("go-client", func(b *testing.B) { benchmarkAllowanceSocket(b, batcherSender) })
}

func benchmarkAllowanceSocket(b *testing.B, newSender func(*hwcacheServer, []socketFlow) flowSender) {
	const passes, calls = 100, 50_000
	ours, redis, flows := startHwcache(b), startRedis(b), socketFlows(25_000)
	redis.ask("FUNCTION", "LOAD", chargeInRedis)
	for i := 0; i < 256; i += 2 {
		address, most := fmt.Sprint("192.168.1.", i), fmt.Sprint(int64(1<<60))
		ours.exec("insert into Allowances values (?, ?)", tuple.StringValue(address), tuple.IntValue(1<<60))
		redis.ask("HSET", "Allowances", address, most, fmt.Sprintf("%012d", i), most) // The second is as redis-benchmark writes it.
	}
	sends, err := ours.client.Register(b.Context(), clients.AutomatonSpec{Source: workload.Allowance})
	ours.check(err)
	defer sends.Close()
	var senders []flowSender
	for range redisConnections {
		senders = append(senders, newSender(ours, flows))
	}

	besideRedis(b, passes*len(flows), func() {
		together(senders, func(send flowSender) { send(passes / len(senders)) })
		ours.check(ours.client.Drain(b.Context()))
	}, redis, calls, "FCALL", "charge", "0", "6", "203.0.113.7", "40000", randomAddress, "443", "1", "770")

	// redis-benchmark cannot send given rows, so Redis now gets them once, untimed.
	if keys := redis.ask("HLEN", "BWUsage"); keys != "128" {
		b.Fatalf("redis-benchmark charged %s addresses", keys)
	}
	for _, f := range flows {
		redis.ask("FCALL", "charge", "0", "6", "203.0.113.7", fmt.Sprint(f.sport), f.daddr, "443", "1", fmt.Sprint(f.nbytes))
	}
	usage := ours.exec("select ipaddr, bytes from BWUsage")
	if keys := redis.ask("HLEN", "BWUsage"); keys != "256" || usage.Len() != 128 {
		b.Fatalf("%d addresses were charged, and Redis has %s of both spellings", usage.Len(), keys)
	}
	for row := range usage.Len() {
		once, _ := strconv.ParseInt(redis.ask("HGET", "BWUsage", usage.Text(row, 0)), 10, 64)
		if want := once * int64(b.N*passes); usage.Int(row, 1) != want {
			b.Fatalf("%s used %d bytes, and by Redis's count %d", usage.Text(row, 0), usage.Int(row, 1), want)
		}
	}
}

// together does some work for each connection at the same time.
func together[T any](connections []T, work func(T)) {
	var working sync.WaitGroup
	for _, connection := range connections {
		working.Go(func() { work(connection) })
	}
	working.Wait()
}

// batcherSender adds each row to the Go client's Batcher, which has its default options.
func batcherSender(server *hwcacheServer, flows []socketFlow) flowSender {
	batcher, err := server.dial("unix").Batcher(server.b.Context(), "Flows", clients.BatcherOptions{})
	server.check(err)
	return func(passes int) {
		for range passes {
			for _, f := range flows {
				if err := batcher.Add(tuple.IntValue(6), tuple.StringValue("203.0.113.7"), tuple.IntValue(f.sport),
					tuple.StringValue(f.daddr), tuple.IntValue(443), tuple.IntValue(1), tuple.IntValue(f.nbytes)); err != nil {
					server.b.Error(err)
					return
				}
			}
		}
		if err := batcher.Flush(); err != nil {
			server.b.Error(err)
		}
	}
}

// plainRowSender uses only a MessagePack library and a socket, as a client in any language can.
// Like redis-benchmark, it encodes its requests before it is timed.
func plainRowSender(server *hwcacheServer, flows []socketFlow) flowSender {
	var requests bytes.Buffer
	encoder, count := msgpack.NewEncoder(&requests), 0
	encoder.UseCompactInts(true)
	for batch := range slices.Chunk(flows, workload.BatchRows) {
		var rows [][]any
		for _, f := range batch {
			rows = append(rows, []any{6, "203.0.113.7", f.sport, f.daddr, 443, 1, f.nbytes})
		}
		server.check(encoder.Encode([]any{0, count, "insert", []any{"Flows", rows}}))
		count++
	}
	socket, err := net.Dial("unix", server.addresses["unix"])
	server.check(err)
	server.b.Cleanup(func() { socket.Close() })
	responses := msgpack.NewDecoder(socket)
	return func(passes int) {
		go func() {
			for range passes {
				_, _ = socket.Write(requests.Bytes()) // A failure shows in the responses.
			}
		}()
		for range passes * count {
			if response, err := responses.DecodeSlice(); err != nil || response[2] != nil {
				server.b.Error(response, err)
				return
			}
		}
	}
}

// BenchmarkTextInsertSocket compares insert statements that differ only in their literals with Redis's XADD of
// the same two columns. Each side has as many connections, which wait for their replies after as many requests.
func BenchmarkTextInsertSocket(b *testing.B) {
	const commands = 200_000
	ours, redis, flows := startHwcache(b), startRedis(b), socketFlows(125_000)
	ours.exec("create table Usage (daddr varchar, nbytes integer)")
	statements := make([]string, len(flows))
	for i, f := range flows {
		statements[i] = fmt.Sprintf("insert into Usage values ('%s', %d)", f.daddr, f.nbytes)
	}
	var pipelines []*clients.Pipeline
	for range redisConnections {
		pipelines = append(pipelines, ours.dial("unix").Pipeline(b.Context()))
	}

	besideRedis(b, len(pipelines)*len(statements), func() {
		together(pipelines, func(pipeline *clients.Pipeline) { execAll(b, pipeline, statements) })
	}, redis, commands, "XADD", "Usage", "*", "daddr", randomAddress, "nbytes", "770")

	status, err := ours.client.Status(b.Context())
	ours.check(err)
	table := status.Tables[slices.IndexFunc(status.Tables, func(t clients.TableStatus) bool { return t.Name == "Usage" })]
	if stored := redis.ask("XLEN", "Usage"); table.Inserted != int64(b.N*len(pipelines)*len(statements)) || stored != fmt.Sprint(b.N*commands) {
		b.Fatalf("%d rounds left %d rows, and %s in Redis", b.N, table.Inserted, stored)
	}

	// redis-benchmark cannot send given rows, so both now get the same thousand, untimed.
	execAll(b, pipelines[0], statements[:1000])
	for _, f := range flows[:1000] {
		redis.ask("XADD", "Usage", "*", "daddr", f.daddr, "nbytes", fmt.Sprint(f.nbytes))
	}
	const lastRows = `local text = ''
		for _, e in ipairs(redis.call('XREVRANGE', 'Usage', '+', '-', 'COUNT', 1000)) do text = e[2][2] .. '=' .. e[2][4] .. ';' .. text end
		return text`
	var got strings.Builder
	rows := ours.exec("select daddr, nbytes from Usage [rows 1000]")
	for row := range rows.Len() {
		fmt.Fprintf(&got, "%s=%d;", rows.Text(row, 0), rows.Int(row, 1))
	}
	if want := redis.ask("EVAL", lastRows, "0"); got.String() != want {
		b.Fatalf("the last rows are\n%s\nand in Redis\n%s", &got, want)
	}
}

func execAll(b *testing.B, pipeline *clients.Pipeline, statements []string) {
	for round := range slices.Chunk(statements, redisDepth) {
		for _, statement := range round {
			_ = pipeline.Exec(statement) // Wait returns the first error.
		}
		if err := pipeline.Wait(); err != nil {
			b.Error(err)
			return
		}
	}
}
