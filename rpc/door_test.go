package rpc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"go.uber.org/goleak"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/wire"
)

// A door is a server on a Unix socket and on loopback. Its test fails if it leaks a goroutine or any quota.
type door struct {
	t             testing.TB
	server        *Server
	local, remote net.Addr
}

func openDoor(t testing.TB, options cache.Options) *door {
	before := goleak.IgnoreCurrent()
	c, err := cache.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	folder, err := os.MkdirTemp("/tmp", "door") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	d := &door{t: t, server: NewServer(c, Options{ReadToken: "look", AdminToken: "touch"})}
	t.Cleanup(func() {
		if err := errors.Join(d.server.Close(), c.Close(), os.RemoveAll(folder)); err != nil {
			t.Error(err)
		}
		goleak.VerifyNone(t, before)
		for r := range roles {
			for what := range resources {
				if n := d.server.access.used[r][what].Load(); n != 0 {
					t.Errorf("%ss still hold %d %s", r, n, what)
				}
			}
		}
	})
	d.local, d.remote = d.listen("unix", filepath.Join(folder, "s")), d.listen("tcp", "127.0.0.1:0")
	return d
}

func (d *door) listen(network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	if err != nil {
		d.t.Fatal(err)
	}
	go func() { _ = d.server.ServeRPC(listener) }()
	return listener.Addr()
}

// A visitor speaks the protocol by hand, with nothing but the msgpack library.
type visitor struct {
	t       testing.TB
	socket  net.Conn
	decoder *msgpack.Decoder
	notes   [][]any // notifications that came before a response
}

type object = map[string]any

func (d *door) visit(address net.Addr) *visitor {
	socket, err := net.Dial(address.Network(), address.String())
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(time.Minute))
	v := &visitor{t: d.t, socket: socket, decoder: msgpack.NewDecoder(bufio.NewReader(socket))}
	v.decoder.UseLooseInterfaceDecoding(true)
	return v
}

func (d *door) visitAsReader() *visitor {
	v := d.visit(d.remote)
	v.call("auth", "look")
	return v
}

func requestFrame(id int, method string, params ...any) []byte {
	return wire.Append(nil, []any{0, id, method, append([]any{}, params...)})
}

func (v *visitor) write(data []byte) {
	v.t.Helper()
	if _, err := v.socket.Write(data); err != nil {
		v.t.Fatal(err)
	}
}

func (v *visitor) frame() []any {
	v.t.Helper()
	frame, err := v.decoder.DecodeSlice()
	if err != nil {
		v.t.Fatal(err)
	}
	return frame
}

func (v *visitor) response() []any {
	v.t.Helper()
	for {
		frame := v.frame()
		if len(frame) == 4 {
			return frame
		}
		v.notes = append(v.notes, frame)
	}
}

// call returns the result, if that is a map.
func (v *visitor) call(method string, params ...any) object {
	v.t.Helper()
	v.write(requestFrame(1, method, params...))
	response := v.response()
	if response[2] != nil {
		v.t.Fatalf("%s: %v", method, response[2])
	}
	result, _ := response[3].(object)
	return result
}

// refused requires an error whose "code: message" holds want.
func (v *visitor) refused(want, method string, params ...any) object {
	v.t.Helper()
	v.write(requestFrame(1, method, params...))
	return v.requireError(v.response()[2], want)
}

func (v *visitor) requireError(got any, want string) object {
	v.t.Helper()
	failure, _ := got.(object)
	if !strings.Contains(fmt.Sprint(failure["code"], ": ", failure["message"]), want) {
		v.t.Fatalf("got the error %v, want %q", got, want)
	}
	return failure
}

// note returns the last param of the next notification.
func (v *visitor) note(method string) any {
	v.t.Helper()
	if len(v.notes) == 0 {
		v.notes = append(v.notes, v.frame())
	}
	frame := v.notes[0]
	if v.notes = v.notes[1:]; frame[1] != method {
		v.t.Fatalf("got %.200v, want %s", fmt.Sprint(frame), method)
	}
	params := frame[2].([]any)
	return params[len(params)-1]
}

func (v *visitor) events() object { v.t.Helper(); return v.note("events").(object) }

// shownOut requires the notice of closing, and then the end of the stream.
func (v *visitor) shownOut(want string) {
	v.t.Helper()
	v.requireError(v.note("closing"), want)
	if _, err := v.decoder.DecodeInterface(); !errors.Is(err, io.EOF) {
		v.t.Fatalf("after closing: %v", err)
	}
	v.socket.Close()
}

// prints requires a decoded value to print as want.
func prints(t testing.TB, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Fatalf("got %.500s, want %s", text, want)
	}
}

// await polls status, which is all that tells of a client going.
func (d *door) await(what string, holds func(clients.Status) bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(d.server.status()); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("status never showed %s: %+v", what, d.server.status())
		}
	}
}

func (d *door) awaitCutOff(reason string) (found clients.CutOff) {
	d.t.Helper()
	d.await(reason, func(status clients.Status) bool {
		for _, found = range status.CutOffs {
			if strings.Contains(found.Reason, reason) {
				return true
			}
		}
		return false
	})
	return found
}

// numberedRows returns rows (n, text) from first on.
func numberedRows(first, count int, text string) (rows [][]any) {
	for n := range count {
		rows = append(rows, []any{first + n, text})
	}
	return rows
}

const createNumbered = "create table T (n integer, s varchar)"
