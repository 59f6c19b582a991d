// Package original serves the original Homework Cache's clients, as docs/guides/original.md describes. It runs their
// statements and calls them back; package srpc carries the messages, and package hwdb writes their texts.
package original

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/hwdb"
	"github.com/hwcache/hwcache/rpc/internal/srpc"
)

const hwdbService = "HWDB"

// A Service is the original's HWDB service, on any number of sockets.
type Service struct {
	core     *backend.Core
	automata atomic.Int64 // how many ids it has given out
}

// NewService returns a service that is not yet listening.
func NewService(core *backend.Core) *Service { return &Service{core: core} }

// A port is the service on one socket. Its snapshot, if any, is served on the next port number.
type port struct {
	*Service
	address  *net.UDPAddr
	endpoint *srpc.Endpoint
	selects  chan struct{} // a semaphore for the running selects

	snapshotting sync.Mutex // held while the second port opens
	frozen       atomic.Pointer[cache.Snapshot]
	closing      context.Context // ends when the first port closes
}

// Serve answers on socket, which it closes. It returns nil when the core has closed.
func (s *Service) Serve(socket *net.UDPConn) error {
	defer socket.Close()
	if !s.core.Enter() {
		return nil
	}
	defer s.core.Leave()
	datagrams, err := srpc.UDP(socket)
	if err != nil {
		return err
	}
	closing, closed := context.WithCancel(s.core.Life)
	defer closed()
	p := &port{Service: s, address: socket.LocalAddr().(*net.UDPAddr), selects: make(chan struct{}, maxSelects), closing: closing}
	p.endpoint = srpc.NewEndpoint(datagrams, hwdbService, func(ctx context.Context, r *srpc.Request) { p.handle(ctx, r, nil) })
	context.AfterFunc(closing, p.endpoint.Close)
	return p.endpoint.Serve()
}

// A call is a request being served.
type call struct {
	*port
	ctx       context.Context
	path      srpc.Path
	snapshot  *cache.Snapshot // nil on the first port
	callbacks []*callback     // of the automata that it has registered
}

func (p *port) handle(ctx context.Context, r *srpc.Request, snapshot *cache.Snapshot) {
	c := &call{port: p, ctx: ctx, path: r.Path, snapshot: snapshot}
	text, _, _ := strings.Cut(string(r.Message), "\x00")
	_ = r.Reply(c.answer(text)) // if the client is gone, its callbacks fail too
	for _, callback := range c.callbacks {
		p.core.Go(callback.deliver) // after the reply, from which the client learns the automaton's id
	}
}

func (c *call) answer(request string) []byte {
	line, rest, _ := strings.Cut(request, "\n")
	switch prefix, argument, ok := strings.Cut(line, ":"); {
	case ok && prefix == "SQL":
		reply, terminated := c.run(argument, srpc.MaxMessage)
		if terminated {
			reply = append(reply, 0)
		}
		return reply
	case ok && prefix == "BULK":
		return c.bulk(argument, rest)
	case ok && prefix == "SNAPSHOT":
		return c.takeSnapshot()
	default:
		return terminatedLine(hwdb.Error, "Illegal query")
	}
}

// terminatedLine returns one of the few replies that the original ends with a NUL.
func terminatedLine(status hwdb.Status, message string) []byte {
	return append(hwdb.Line(status, message, srpc.MaxMessage), 0)
}

// bulk runs a batch of statements. It returns exactly as many results as the client declared.
func (c *call) bulk(count, statements string) (replies []byte) {
	n, err := strconv.Atoi(strings.TrimSpace(count))
	if err != nil || n < 1 || n > hwdb.MaxBulk {
		return terminatedLine(hwdb.Error, fmt.Sprintf("Illegal query: BULK takes from 1 to %d statements, not %.20q", hwdb.MaxBulk, count))
	}
	for ; n > 0; n-- {
		var statement string
		statement, statements, _ = strings.Cut(statements, "\n")
		reply, _ := c.run(statement, srpc.MaxMessage-len(replies)-(n-1)*hwdb.MinReply)
		replies = append(replies, reply...)
	}
	return replies
}

// run returns a statement's reply, of at most room bytes, and whether the original would end it with a NUL.
func (c *call) run(text string, room int) (reply []byte, terminated bool) {
	statement, err := c.core.PrepareIn(cache.DialectOriginal, backend.Admin, text)
	if err != nil {
		if strings.HasPrefix(strings.ToLower(text), "register") { // its client has no room for a reason
			c.core.Cache.Logger().Warn("cannot read a registration", "client", c.path.Peer.String(), "reason", reason(err))
			return hwdb.Line(hwdb.Error, hwdb.Error.String(), room), false
		}
		return hwdb.Failure(hwdb.Error, reason(err), room), false
	}
	kind, message := statement.Kind(), hwdb.Success.String()
	switch {
	case statement.ReadOnly():
		if reply, err = c.query(statement, room); err == nil {
			return reply, false
		}
	case c.snapshot != nil:
		err = errors.New("a snapshot is read-only")
	case kind == "register":
		message, err = c.register(text)
	default:
		var result cache.Result
		result, err = statement.Run(c.ctx, nil, nil)
		if kind == "insert" {
			message = hwdb.Timestamp(result.Time)
		}
	}
	if err != nil {
		return hwdb.Failure(hwdb.FailureOf(kind), reason(err), room), kind == "show"
	}
	return hwdb.Line(hwdb.Success, message, room), false
}

// reason returns an error without the place in a statement, for which a reply has no room.
func reason(err error) string {
	if located, ok := errors.AsType[*diag.Error](err); ok {
		return located.Message
	}
	return err.Error()
}

func (c *call) query(statement *cache.Statement, room int) ([]byte, error) {
	select {
	case c.selects <- struct{}{}:
		defer func() { <-c.selects }()
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	}
	release, err := c.core.AdmitOnce(backend.Admin, statement, "use hwcache query")
	if err != nil {
		return nil, err
	}
	defer release()
	rows := hwdb.NewResult(room)
	if c.snapshot != nil {
		statement = statement.With(cache.StatementOptions{Snapshot: c.snapshot})
	}
	result, err := statement.Run(c.ctx, nil, rows.Add)
	return rows.Reply(result.Warnings), err
}

// takeSnapshot freezes the tables for the next port to serve, in place of any earlier snapshot.
func (c *call) takeSnapshot() []byte {
	if c.snapshot != nil {
		return terminatedLine(hwdb.Error, "Snapshot fork err: this is a snapshot already")
	}
	c.snapshotting.Lock()
	defer c.snapshotting.Unlock()
	began := time.Now()
	if earlier := c.frozen.Swap(c.core.Cache.Snapshot()); earlier == nil {
		if err := c.openSnapshotPort(); err != nil {
			c.frozen.Store(nil)
			return terminatedLine(hwdb.Error, "Snapshot fork err: "+err.Error())
		}
	}
	return terminatedLine(hwdb.Success, fmt.Sprintf("Snapshot success, port=%d, %.1f ms", c.address.Port+1, time.Since(began).Seconds()*1000))
}

func (p *port) openSnapshotPort() error {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: p.address.IP, Port: p.address.Port + 1})
	if err != nil {
		return err
	}
	datagrams, err := srpc.UDP(socket)
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	endpoint := srpc.NewEndpoint(datagrams, hwdbService, func(ctx context.Context, r *srpc.Request) { p.handle(ctx, r, p.frozen.Load()) })
	context.AfterFunc(p.closing, endpoint.Close)
	p.core.Go(func() {
		if err := endpoint.Serve(); err != nil {
			p.core.Cache.Logger().Error("the SRPC snapshot's port has failed", "error", err)
		}
	})
	return nil
}
