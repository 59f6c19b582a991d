package clients_test

import (
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// insertEveryWay inserts the same thousand rows into T through each of the three ways that may pack them.
func insertEveryWay(t *testing.T, client *clients.Client) {
	batcher, pipeline := must(client.Batcher(t.Context(), "T", clients.BatcherOptions{Delay: 1 << 62})), client.Pipeline(t.Context())
	rows := tuple.NewBatch(batcher.Schema())
	for n := range 1000 {
		values := []tuple.Value{tuple.IntValue(int64(n - 500)), tuple.StringValue(fmt.Sprint("host", n%7))}
		check(errors.Join(rows.Append(0, values...), batcher.Add(values...)))
	}
	must(client.Insert(t.Context(), "T", rows))
	check(errors.Join(batcher.Close(), pipeline.Insert("T", rows), pipeline.Wait()))
}

func TestPackedRowsArrive(t *testing.T) {
	s, client := newSite(t)
	insertEveryWay(t, client)
	got := must(s.cache.Exec(s.ctx, "select count(*), sum(n), count(distinct n), count(distinct s) from T where s = 'host' || cast((n + 500) % 7 as varchar)"))
	if text := fmt.Sprint(got.Rows.Values(0, nil)); text != "[3000 -1500 1000 7]" {
		t.Errorf("got %s", text)
	}
}

// The first release's greeting has no key "packed", and its server refuses such columns.
func TestColumnsArePackedOnlyForAServerThatTakesThem(t *testing.T) {
	table := tuple.Table{Name: "T", Schema: tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int}, tuple.Column{Name: "s", Type: tuple.String})}
	for packed, want := range map[bool]string{false: "[0105 0105 0105]", true: "[4105 4145 4105]"} {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		seen := make(chan []string)
		go func() {
			var types []string
			socket := must(listener.Accept())
			for requests := wire.NewReader(socket, wire.MaxRequest); ; {
				data, err := requests.Next()
				if err != nil {
					socket.Close()
					seen <- types
					return
				}
				frame := must(wire.Parse(data))
				response := wire.AppendSuccess(nil, frame.ID)
				switch string(frame.Method) {
				case "auth":
					response = wire.Append(response, wire.Greeting{Protocol: wire.Version, Packed: packed})
				case "table":
					response = wire.AppendTable(response, table)
				default:
					frame.Body.Array()
					frame.Body.Bytes()
					const flagsAndCounts = 4
					types = append(types, fmt.Sprintf("%x", frame.Body.Bytes()[flagsAndCounts:][:2]))
					response = wire.AppendChanged(response, 1000, 1)
				}
				must(socket.Write(response))
			}
		}()
		client := must(clients.Dial(t.Context(), listener.Addr().String(), clients.Options{}))
		insertEveryWay(t, client)
		check(errors.Join(client.Close(), listener.Close()))
		if got := fmt.Sprint(<-seen); got != want {
			t.Errorf("packed is %t: the columns' types were %s, want %s", packed, got, want)
		}
	}
}
