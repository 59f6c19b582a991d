package srpc_test

import (
	"bytes"
	"context"
	"net/netip"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hwcache/hwcache/rpc/internal/srpc"
	"github.com/hwcache/hwcache/rpc/internal/srpc/srpctest"
)

func TestCallsBothWaysOverBadNetwork(t *testing.T) {
	sizes := []int{1, 1023, 1024, 1025, 2048, 5000, 7, 7, 7, srpc.MaxMessage}
	var calls atomic.Int64
	echo := func(_ context.Context, r *srpc.Request) {
		calls.Add(1)
		_ = r.Reply(r.Message)
	}
	connA, addressA := srpctest.Listen(t, "127.0.0.1")
	connB, addressB := srpctest.Listen(t, "127.0.0.1")
	a, b := srpctest.Serve(t, connA, 1, "echo", echo), srpctest.Serve(t, connB, 0, "echo", echo)

	var callers sync.WaitGroup
	call := func(from *srpc.Endpoint, to netip.AddrPort) {
		conn, err := from.Dial(t.Context(), srpc.Path{Peer: to}, "echo")
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		for i, size := range sizes {
			message := make([]byte, size)
			for j := range message {
				message[j] = byte((i + j) % 251)
			}
			if reply, err := conn.Call(t.Context(), message); err != nil || !bytes.Equal(reply, message) {
				t.Errorf("%d bytes came back as %d, %v", size, len(reply), err)
			}
		}
	}
	for range 4 {
		callers.Go(func() { call(a, addressB) })
		callers.Go(func() { call(b, addressA) })
	}
	callers.Wait()
	if got, want := calls.Load(), int64(8*len(sizes)); got != want {
		t.Errorf("ran %d calls, want %d", got, want)
	}
}

func TestWildcardSocketAnswersFromAddressWrittenTo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs all of 127.0.0.0/8 on loopback")
	}
	server, address := srpctest.Listen(t, "0.0.0.0")
	srpctest.Serve(t, server, 0, "where", func(_ context.Context, r *srpc.Request) {
		_ = r.Reply([]byte(r.Path.Local.String()))
	})
	client, _ := srpctest.Listen(t, "127.0.0.1")
	second := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), address.Port())
	conn, err := srpctest.Serve(t, client, 0, "", nil).Dial(t.Context(), srpc.Path{Peer: second}, "where")
	if err != nil {
		t.Fatal(err)
	}
	if reply, err := conn.Call(t.Context(), []byte("?")); string(reply) != "127.0.0.2" {
		t.Errorf("got %q, %v", reply, err)
	}
}
