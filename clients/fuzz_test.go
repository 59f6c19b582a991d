package clients_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// dialScript returns a client connected to a fake server. The server sends script to the first connection
// that makes a request after authenticating, then closes it. It denies all later connections.
func dialScript(t *testing.T, script []byte) (context.Context, *clients.Client) {
	folder := must(os.MkdirTemp("/tmp", "script")) // The path must be short enough for a Unix socket.
	listener := must(net.Listen("unix", filepath.Join(folder, "s")))
	var played atomic.Bool
	var serving sync.WaitGroup
	serving.Go(func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			serving.Go(func() { play(socket, script, &played) })
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	client := must(clients.Dial(ctx, listener.Addr().String(), clients.Options{Patience: -1}))
	t.Cleanup(func() {
		defer cancel()
		client.Close()
		listener.Close()
		serving.Wait()
		check(os.RemoveAll(folder))
	})
	return ctx, client
}

func play(socket net.Conn, script []byte, played *atomic.Bool) {
	defer socket.Close()
	requests := wire.NewReader(socket, wire.MaxRequest)
	await := func() (method string) { // It returns "" once the client has disconnected.
		for {
			data, _ := requests.Next()
			if frame, err := wire.Parse(data); err != nil || frame.Kind == wire.Request {
				return string(frame.Method)
			}
		}
	}
	await()
	if played.Load() {
		_, _ = socket.Write(wire.AppendFailure(nil, 0, wire.Errorf(wire.CodeDenied, "the script is over")))
		return
	}
	_, _ = socket.Write(success(0, wire.Greeting{Protocol: wire.Version}))
	first := await()
	if first == "" || played.Swap(true) {
		return
	}
	// On the shared connection, each response is sent only after its request arrives.
	// A subscription sends just one request.
	frames := wire.NewReader(bytes.NewReader(script), len(script))
	for owed := first != "subscribe" && first != "register"; ; {
		frame, err := frames.Next()
		_, _ = socket.Write(frame)
		if err != nil {
			_, _ = socket.Write(frames.Partial())
			return
		}
		if parsed, err := wire.Parse(frame); owed && err == nil && parsed.Kind == wire.Response && await() == "" {
			return
		}
	}
}

func success(id uint32, result any) []byte { return wire.Append(wire.AppendSuccess(nil, id), result) }

// callID is the id of a client's nth call, from 1.
func callID(n uint32) uint32 { return 1<<31 | n }

// A scenario is a sequence of client calls, with the server replies that make it succeed.
type scenario struct {
	run     func(context.Context, *clients.Client) error
	replies [][]byte
}

func scenarios() []scenario {
	rows, table := numbered(1, 2, "x"), tuple.Table{Name: "T", Schema: tuple.NewSchema(
		tuple.Column{Name: "n", Type: tuple.Int}, tuple.Column{Name: "s", Type: tuple.String, Nullable: true, Default: tuple.StringValue("d")})}
	names, types := wire.Describe(rows.Schema())
	chunk := func(cursor uint64) wire.Result {
		return wire.Result{Columns: names, Types: types, Rows: wire.AppendBatch(nil, rows), Cursor: cursor, Time: time.Unix(1, 2), Warnings: []string{"w"}}
	}
	look := func(rows *tuple.Batch) {
		if rows != nil && rows.Len() < 1000 {
			show(rows)
		}
	}
	follow := func(ctx context.Context, s *clients.Subscription, err error) error {
		if err != nil {
			return err
		}
		defer s.Close()
		for events, err := range s.All(ctx) {
			look(events.Rows)
			if err != nil {
				return fmt.Errorf("at %v of %v: %w", s.Position(), s.Schema(), err)
			}
		}
		return nil
	}
	end := wire.AppendNil(wire.AppendUint(wire.AppendNotification(nil, wire.NoteEnd, 2), 1))
	return []scenario{
		{func(ctx context.Context, c *clients.Client) error {
			s, err := c.Prepare(ctx, "select * from T")
			if err == nil {
				var result clients.Result
				result, err = s.Exec(ctx)
				look(result.Rows)
			}
			return err
		}, [][]byte{success(callID(1), wire.Prepared{Statement: 1, Kind: "select"}), success(callID(2), chunk(2)), success(callID(3), chunk(0))}},
		{func(ctx context.Context, c *clients.Client) error {
			_, err := c.Status(ctx)
			return err
		}, [][]byte{success(callID(1), clients.Status{Tables: []clients.TableStatus{{Rate: 1}}, Queries: []clients.WorkerStatus{{Windows: []clients.InputWindow{{}}}}})}},
		{func(ctx context.Context, c *clients.Client) error {
			b, err := c.Batcher(ctx, "T", clients.BatcherOptions{})
			if err == nil {
				_ = b.Add(tuple.IntValue(1))
				err = b.Close()
			}
			return err
		}, [][]byte{wire.AppendTable(wire.AppendSuccess(nil, callID(1)), table), success(0, wire.Result{Changed: 1})}},
		{func(ctx context.Context, c *clients.Client) error {
			f, err := c.Feed(ctx, clients.FeedOptions{})
			if err == nil && !f.Wants("T") {
				err = f.Advance(1)
			}
			return err
		}, [][]byte{success(callID(1), wire.Feed{Feed: 1}), success(callID(2), false), success(callID(3), nil)}},
		{func(ctx context.Context, c *clients.Client) error {
			s, err := c.Subscribe(ctx, "T", clients.SubscribeOptions{Snapshot: true})
			return follow(ctx, s, err)
		}, [][]byte{success(0, wire.Subscribed{Subscription: 1, Columns: names, Types: types, Seq: 1, Epoch: 1}),
			wire.AppendEvents(nil, 1, &wire.Events{Seq: 1, Snapshot: true, Rows: rows}, true), wire.AppendEvents(nil, 1, &wire.Events{Seq: 3, Lost: 1, Rows: rows}, true), end}},
		{func(ctx context.Context, c *clients.Client) error {
			s, err := c.Register(ctx, clients.AutomatonSpec{})
			return follow(ctx, s, err)
		}, [][]byte{success(0, wire.Registered{Name: "a", Subscription: 1}),
			wire.AppendEvents(nil, 1, &wire.Events{Seq: 1, Sends: []wire.Send{{Automaton: "a", Time: 1, Values: rows.Values(0, nil), Element: true}}}, true), end}},
	}
}

// FuzzReplies checks that the client neither hangs nor panics, whatever a server sends.
func FuzzReplies(f *testing.F) {
	all := scenarios()
	failure := &wire.Error{Code: wire.CodeFailed, Message: "m", Position: &wire.Position{File: "f", Line: 1}}
	for i, scenario := range all {
		f.Add(uint8(i), slices.Concat(scenario.replies...))
		f.Add(uint8(i), wire.Append(wire.AppendNotification(slices.Clone(scenario.replies[0]), wire.NoteClosing, 1), failure))
	}
	f.Add(uint8(0), wire.AppendFailure(nil, callID(1), failure))
	f.Fuzz(func(t *testing.T, which uint8, script []byte) {
		ctx, client := dialScript(t, script)
		if err := all[int(which)%len(all)].run(ctx, client); ctx.Err() != nil {
			t.Fatalf("the client hung: %v", err)
		}
	})
}

func TestWhatALaterServerMayAddIsIgnored(t *testing.T) {
	news := wire.Append(nil, []any{2, "news", []any{"of", map[string]any{"any": "shape"}}})
	for i, scenario := range scenarios() {
		var script []byte
		for _, reply := range scenario.replies {
			script = append(append(script, news...), withAnotherKey(reply)...)
		}
		if err := scenario.run(dialScript(t, script)); err != nil {
			t.Errorf("scenario %d: %v", i, err)
		}
	}
}

// withAnotherKey adds an unknown key to a frame's last value, if that value is a map.
func withAnotherKey(encoded []byte) []byte {
	body := must(wire.Parse(encoded)).Body
	if encoded[1] == byte(wire.Notification) {
		body.Array()
	}
	body.Raw()
	last := body.Raw()
	if last[0]&0xf0 != 0x80 {
		return encoded
	}
	return slices.Concat(encoded[:len(encoded)-len(last)], []byte{last[0] + 1}, []byte("\xa3new\x91\x01"), last[1:])
}

func TestAResponseOutOfOrderReachesNobody(t *testing.T) {
	ctx, client := dialScript(t, success(callID(2), wire.Result{Changed: 1}))
	_, err := client.Insert(ctx, "T", numbered(0, 1, ""))
	is(t, err, clients.ErrInterrupted)
	equal(t, strings.Contains(err.Error(), "answered request 2147483650 when 2147483649 was next"), true)
}

func TestASubscriptionDoesNotReturnForAFrameThatItCannotRead(t *testing.T) {
	for frame, want := range map[string]string{"\xc6\x0f\xff\xff\xfc": "at least 268435457, and the limit is 268435456", "\x90": "a frame must be"} {
		ctx, client := dialScript(t, append(success(0, wire.Subscribed{Subscription: 1}), frame...))
		_, err := must(client.Subscribe(ctx, "T", clients.SubscribeOptions{})).Next(ctx)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
