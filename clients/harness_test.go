package clients_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

const token, readToken = "secret", "look"

// A site is a real server on loopback. Tests can restart it and break its connections.
type site struct {
	t        *testing.T
	ctx      context.Context
	listener net.Listener
	cache    *cache.Cache
	server   *rpc.Server
	budget   atomic.Int64 // The connection whose write uses up this many bytes is broken.

	mu      sync.Mutex
	sockets []net.Conn
	current *runListener
}

func newSite(t *testing.T) (*site, *clients.Client) {
	before := goleak.IgnoreCurrent()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	s := &site{t: t, ctx: ctx, listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	s.start()
	go s.accept()
	client := must(clients.Dial(ctx, s.listener.Addr().String(), clients.Options{Token: token, Patience: time.Minute}))
	t.Cleanup(func() {
		check(errors.Join(client.Close(), s.listener.Close()))
		s.stop()
		cancel()
		goleak.VerifyNone(t, before)
	})
	return s, client
}

func (s *site) start() {
	s.cache = must(cache.Open(cache.Options{}))
	must(s.cache.Exec(s.ctx, "create table T (n integer, s varchar)"))
	server := rpc.NewServer(s.cache, rpc.Options{AdminToken: token, ReadToken: readToken})
	current := &runListener{Listener: s.listener, sockets: make(chan net.Conn), closed: make(chan struct{})}
	go func() { _ = server.ServeRPC(current) }()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.server, s.current = server, current
}

func (s *site) stop() {
	s.breakAll()
	check(errors.Join(s.server.Close(), s.cache.Close()))
}

// accept passes connections to the current server. The port stays open across
// restarts, so that no other process can take it.
func (s *site) accept() {
	for {
		socket, err := s.listener.Accept()
		if err != nil {
			return
		}
		s.mu.Lock()
		s.sockets = append(s.sockets, socket)
		current := s.current
		s.mu.Unlock()
		select {
		case current.sockets <- breakableConn{socket, &s.budget}:
		case <-current.closed:
			socket.Close()
		}
	}
}

func (s *site) breakAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, socket := range s.sockets {
		socket.Close()
	}
	s.sockets = nil
}

// insert writes directly to the cache, without using the network.
func (s *site) insert(first, count int) {
	must(s.cache.Insert(s.ctx, "T", numbered(first, count, "")))
}

func (s *site) count() int64 {
	return must(s.cache.Exec(s.ctx, "select count(*) from T")).Rows.Int(0, 0)
}

// A runListener receives the shared port's connections for one run of the server.
type runListener struct {
	net.Listener
	sockets chan net.Conn
	closed  chan struct{}
	once    sync.Once
}

func (d *runListener) Accept() (net.Conn, error) {
	select {
	case socket := <-d.sockets:
		return socket, nil
	case <-d.closed:
		return nil, net.ErrClosed
	}
}

func (d *runListener) Close() error {
	d.once.Do(func() { close(d.closed) })
	return nil
}

// A breakableConn closes itself after writing the last byte of a shared budget.
type breakableConn struct {
	net.Conn
	budget *atomic.Int64
}

func (f breakableConn) Write(data []byte) (int, error) {
	left := f.budget.Add(-int64(len(data)))
	if allowed := left + int64(len(data)); left <= 0 && allowed > 0 {
		defer f.Close()
		n, _ := f.Conn.Write(data[:allowed])
		return n, net.ErrClosed
	}
	return f.Conn.Write(data)
}

func numbered(first, count int, text string) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int}, tuple.Column{Name: "s", Type: tuple.String}))
	for n := range count {
		check(rows.Append(0, tuple.IntValue(int64(first+n)), tuple.StringValue(text)))
	}
	return rows
}

func show(rows *tuple.Batch) (text string) {
	for row := range rows.Len() {
		text += fmt.Sprint(rows.Values(row, nil))
	}
	return text
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}
