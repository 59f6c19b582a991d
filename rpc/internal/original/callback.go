package original

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/hwdb"
	"github.com/hwcache/hwcache/rpc/internal/srpc"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// firstAutomatonID is where the original starts counting.
const firstAutomatonID = 12345

// A callback carries an automaton's sends to the client that registered it, one call for each.
type callback struct {
	port      *port
	conn      *srpc.Conn
	id        string
	automaton *cache.Automaton // nil if its initialization faulted
	fault     error            // of its initialization

	events *hwdb.Events // used only by send
	values []tuple.Value

	backlog *backlog
}

// register connects back to the client and starts its automaton, whose id it returns.
func (c *call) register(text string) (string, error) {
	parsed, err := syntax.ParseOne(diag.Source{Text: text}, syntax.Options{})
	if err != nil {
		return "", err
	}
	request := parsed.Tree.(*ast.Register)
	// The address in the statement is only the client's guess at its own. Obeying
	// it would let anyone aim the server's traffic at a third machine.
	back := srpc.Path{Peer: netip.AddrPortFrom(c.path.Peer.Addr(), request.Port), Local: c.path.Local}
	conn, err := c.endpoint.Dial(c.ctx, back, request.Service)
	if err != nil {
		return "", fmt.Errorf("calling %s: %w", back.Peer, err)
	}
	b := &callback{port: c.port, conn: conn, backlog: newBacklog()}
	b.id = strconv.FormatInt(firstAutomatonID+c.automata.Add(1)-1, 10)
	b.events = hwdb.NewEvents(b.id, request.Service)
	b.automaton, b.fault = c.core.Cache.Register(c.ctx, cache.AutomatonSpec{Name: b.id, File: b.id, Source: request.Source, OnSend: b.send})
	if b.fault != nil && !errors.As(b.fault, new(*vm.Fault)) {
		conn.Close()
		c.core.Cache.Logger().Warn("cannot register an automaton", "client", c.path.Peer.String(), "reason", b.fault.Error())
		if located, ok := errors.AsType[*diag.Error](b.fault); ok {
			return "", fmt.Errorf("%d:%d: %s", located.Line, located.Column, located.Message)
		}
		return "", b.fault
	}
	c.callbacks = append(c.callbacks, b)
	return b.id, nil
}

// send queues events, and waits while too many are queued.
func (b *callback) send(sends []cache.Send) (err error) {
	var messages [][]byte
	for i := 0; i < len(sends) && err == nil; i++ {
		b.values = b.values[:0]
		if !sends[i].Element {
			b.values = append(b.values, tuple.TstampValue(sends[i].Time))
		}
		b.values = append(b.values, sends[i].Values...)
		messages, err = b.events.Append(messages, b.values, sends[i].More)
	}
	clear(b.values) // they are borrowed
	b.backlog.push(messages...)
	if err != nil {
		return err
	}
	return b.backlog.awaitRoom(b.conn.Context())
}

// deliver makes the calls to the client. When the automaton or the connection ends, it ends the other.
func (b *callback) deliver() {
	defer b.conn.Close()
	ctx, cancel := context.WithCancel(b.conn.Context())
	ended, returned := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(returned)
		b.finish(ctx)
		close(ended)
		select { // a client that takes nothing more must not hold the connection for ever
		case <-ctx.Done():
		case <-time.After(backend.StallTimeout):
			cancel()
		}
	}()
	time.Sleep(callbackDelay)
	if err := b.callUntil(ctx, ended); err != nil && b.port.closing.Err() == nil {
		b.port.core.Cache.Logger().Warn("cannot call an automaton's client, so it is stopped", "automaton", b.id, "reason", err.Error())
	}
	cancel()
	<-returned
}

// finish waits for the automaton to end, and stops it if ctx does first. It queues the fault, if there is one.
func (b *callback) finish(ctx context.Context) {
	phase, fault := "initialization", b.fault
	if b.automaton != nil {
		phase, fault = "behavior", backend.Await(ctx, b.automaton)
	}
	if located, ok := errors.AsType[*diag.Error](fault); ok {
		b.backlog.push(hwdb.Fault(phase, located.Message, located.Line))
	} else if fault != nil {
		b.backlog.push(hwdb.Fault(phase, fault.Error(), 0))
	}
}

// callUntil sends each message as a call. It returns nil once ended is closed and no message is left.
func (b *callback) callUntil(ctx context.Context, ended <-chan struct{}) error {
	for last := false; !last; {
		select {
		case <-b.backlog.arrived:
		case <-ended:
			last = true
		}
		for message := b.backlog.pop(); message != nil; message = b.backlog.pop() {
			if _, err := b.conn.Call(ctx, message); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}
