package rpc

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
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/rpc/internal/hwdb"
	"github.com/hwcache/hwcache/rpc/internal/srpc"
)

const hwdbService = "HWDB"

// An srpcDoor is the original cache's service: on one port, and its snapshot on the next.
type srpcDoor struct {
	*Server
	address  *net.UDPAddr
	endpoint *srpc.Endpoint
	selects  chan struct{} // holds a token for each that is running

	snapshotting sync.Mutex // held while the second port opens
	frozen       atomic.Pointer[cache.Snapshot]
	closing      context.Context // ends when the first port closes
}

// ServeSRPC answers the original Homework Cache's clients on socket, which must be
// IPv4, and which it closes. It returns nil after Close. The protocol has no
// authentication: anyone who can reach the socket administers the cache.
func (s *Server) ServeSRPC(socket *net.UDPConn) error {
	defer socket.Close()
	if !s.enter() {
		return nil
	}
	defer s.running.Done()
	datagrams, err := srpc.UDP(socket)
	if err != nil {
		return err
	}
	closing, closed := context.WithCancel(s.life)
	defer closed()
	d := &srpcDoor{Server: s, address: socket.LocalAddr().(*net.UDPAddr), selects: make(chan struct{}, srpcSelects), closing: closing}
	d.endpoint = srpc.NewEndpoint(datagrams, hwdbService, func(ctx context.Context, r *srpc.Request) { d.handle(ctx, r, nil) })
	context.AfterFunc(closing, d.endpoint.Close)
	return d.endpoint.Serve()
}

// An srpcCall is a request being served.
type srpcCall struct {
	*srpcDoor
	ctx       context.Context
	path      srpc.Path
	snapshot  *cache.Snapshot // nil on the first port
	callbacks []*callback     // of the automata that it has registered
}

func (d *srpcDoor) handle(ctx context.Context, r *srpc.Request, snapshot *cache.Snapshot) {
	call := &srpcCall{srpcDoor: d, ctx: ctx, path: r.Path, snapshot: snapshot}
	text, _, _ := strings.Cut(string(r.Message), "\x00")
	_ = r.Reply(call.answer(text)) // a client that is gone fails its callbacks too
	for _, callback := range call.callbacks {
		d.running.Go(callback.deliver) // only now: the client must first learn the automaton's id
	}
}

func (c *srpcCall) answer(request string) []byte {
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

// bulk gives exactly as many results as the client said that it sent statements.
func (c *srpcCall) bulk(count, statements string) (replies []byte) {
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
func (c *srpcCall) run(text string, room int) (reply []byte, terminated bool) {
	statement, err := c.cache.Prepare(text)
	if err != nil {
		if strings.HasPrefix(strings.ToLower(text), "register") { // its client has no room for a reason
			c.cache.Logger().Warn("cannot read a registration", "client", c.path.Peer.String(), "reason", reason(err))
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
		if result, err = statement.Run(c.ctx, nil, nil); kind == "insert" {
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
	if placed, ok := errors.AsType[*diag.Error](err); ok {
		return placed.Message
	}
	return err.Error()
}

func (c *srpcCall) query(statement *cache.Statement, room int) ([]byte, error) {
	if statement.Continuous() {
		return nil, errors.New("a continuous select needs hwcache query, or an automaton on a named stream")
	}
	select {
	case c.selects <- struct{}{}:
		defer func() { <-c.selects }()
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	}
	rows := hwdb.NewResult(room)
	if c.snapshot != nil {
		statement = statement.With(cache.StatementOptions{Snapshot: c.snapshot})
	}
	result, err := statement.Run(c.ctx, nil, rows.Add)
	return rows.Reply(result.Warnings), err
}

// takeSnapshot freezes the tables for the next port to serve, in place of any earlier snapshot.
func (c *srpcCall) takeSnapshot() []byte {
	if c.snapshot != nil {
		return terminatedLine(hwdb.Error, "Snapshot fork err: this is a snapshot already")
	}
	c.snapshotting.Lock()
	defer c.snapshotting.Unlock()
	began := time.Now()
	if earlier := c.frozen.Swap(c.cache.Snapshot()); earlier == nil {
		if err := c.openSnapshotPort(); err != nil {
			c.frozen.Store(nil)
			return terminatedLine(hwdb.Error, "Snapshot fork err: "+err.Error())
		}
	}
	return terminatedLine(hwdb.Success, fmt.Sprintf("Snapshot success, port=%d, %.1f ms", c.address.Port+1, time.Since(began).Seconds()*1000))
}

func (d *srpcDoor) openSnapshotPort() error {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: d.address.IP, Port: d.address.Port + 1})
	if err != nil {
		return err
	}
	datagrams, err := srpc.UDP(socket)
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	endpoint := srpc.NewEndpoint(datagrams, hwdbService, func(ctx context.Context, r *srpc.Request) { d.handle(ctx, r, d.frozen.Load()) })
	context.AfterFunc(d.closing, endpoint.Close)
	d.running.Go(func() {
		if err := endpoint.Serve(); err != nil {
			d.cache.Logger().Error("the SRPC snapshot's port has failed", "error", err)
		}
	})
	return nil
}
