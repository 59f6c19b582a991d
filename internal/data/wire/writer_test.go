package wire

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// socketPair connects through a path that is too long for a socket's address.
func socketPair(t *testing.T) (near, far net.Conn) {
	folder := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	path := filepath.Join(folder, "s")
	var listener net.Listener
	err := errors.Join(os.Mkdir(folder, 0o700),
		WithSocketPath(path, func(short string) (err error) { listener, err = net.Listen("unix", short); return err }),
		WithSocketPath(path, func(short string) (err error) { near, err = net.Dial("unix", short); return err }))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if far, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func TestWriterKeepsEachGoroutinesOrder(t *testing.T) {
	const writers, each = 4, 2000
	socket, peer := socketPair(t)
	pipe, pipePeer := net.Pipe() // A pipe has no file descriptor, so every write takes the blocking path.
	defer pipe.Close()
	for _, ends := range [][2]net.Conn{{socket, peer}, {pipe, pipePeer}} {
		w := NewWriter(ends[0], time.Minute, func(err error) { t.Error(err) })
		var group sync.WaitGroup
		for writer := range writers {
			group.Go(func() {
				for n := range each {
					w.Queue(AppendInt(AppendInt(AppendArray(nil, 3), int64(writer)), int64(n)), AppendText(nil, strings.Repeat("x", n)))
					if err := w.Wait(t.Context(), 1<<20, 0); err != nil {
						t.Error(err)
					}
				}
			})
		}
		var next [writers]int64
		r := NewReader(ends[1], MaxRequest)
		for range writers * each {
			frame, err := r.Next()
			d := NewDecoder(frame)
			d.Array()
			writer, n := d.Int(), d.Int()
			if err != nil || n != next[writer] || len(d.Bytes()) != int(n) {
				t.Fatalf("writer %d: frame %d after %d: %v", writer, n, next[writer], err)
			}
			next[writer]++
		}
		group.Wait()
	}
}

func TestWriterNeverBlocksAndNoticesAStall(t *testing.T) {
	socket, _ := socketPair(t)
	failed := make(chan error, 1)
	w := NewWriter(socket, 50*time.Millisecond, func(err error) { failed <- err })
	w.Queue(make([]byte, 8<<20))
	w.Flush()
	if err := w.Wait(t.Context(), 0, time.Millisecond); !errors.Is(err, ErrStalled) {
		t.Errorf("Wait gave %v", err)
	}
	if err := <-failed; !errors.Is(err, ErrStalled) {
		t.Errorf("the write gave %v", err)
	}
}
