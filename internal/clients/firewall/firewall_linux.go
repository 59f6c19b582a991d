package firewall

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/google/nftables"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// A Firewall controls the table in the network namespace where it was opened.
// It is safe for concurrent use.
type Firewall struct {
	lan     []string
	watcher *watcher

	mu      sync.Mutex
	conn    *nftables.Conn // nil once closed
	socket  *netlink.Conn  // under conn
	applied layout         // what the kernel was last given; nil if unknown
}

// Open prepares to filter the traffic of the given LAN interfaces, which need
// not exist yet. It changes nothing. To remove the table, no interface is needed.
func Open(lan ...string) (*Firewall, error) {
	if err := checkInterfaces(lan); err != nil {
		return nil, err
	}
	f := &Firewall{lan: slices.Compact(slices.Sorted(slices.Values(lan)))}
	var err error
	f.conn, err = nftables.New(nftables.AsLasting(), nftables.WithSockOptions(func(socket *netlink.Conn) error {
		f.socket = socket
		return nil
	}))
	if err != nil {
		return nil, explain("opening", err)
	}
	if err = errors.Join(f.socket.SetReadBuffer(socketBuffer), f.socket.SetWriteBuffer(socketBuffer)); err == nil {
		f.watcher, err = startWatcher(f.socket)
	}
	if err != nil {
		f.socket.Close()
		return nil, explain("opening", err)
	}
	return f, nil
}

// Apply makes the table hold these rules and nothing else, all at once or not at
// all. It does nothing if the table is known to hold them already, so it is cheap
// to call often. A change refills each throttle with a second's worth of bytes.
func (f *Firewall) Apply(rules []Rule) error {
	if err := checkRules(f.lan, rules); err != nil {
		return err
	}
	wanted := newLayout(f.lan, rules)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.watcher.stale.Swap(false) && reflect.DeepEqual(wanted, f.applied) {
		return nil
	}
	return explain("changing", f.replace(wanted))
}

// Remove deletes the table, if there is one.
func (f *Firewall) Remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return explain("changing", f.replace(nil))
}

func (f *Firewall) replace(content layout) error {
	f.applied = nil
	if err := f.beginExchange(); err != nil {
		return err
	}
	f.conn.DelTable(f.conn.AddTable(ownTable())) // adding it first makes it no error if there is none
	if content != nil {
		content.queue(f.conn)
	}
	if err := f.conn.Flush(); err != nil {
		return err
	}
	f.applied = content
	return nil
}

// beginExchange discards any replies that a failed exchange left unread, and
// bounds the wait for new ones, as the kernel does not always send them all.
func (f *Firewall) beginExchange() error {
	const timeout = 10 * time.Second
	if f.conn == nil {
		return os.ErrClosed
	}
	raw, err := f.socket.SyscallConn()
	if err != nil {
		return err
	}
	err = raw.Control(func(fd uintptr) {
		for {
			if _, _, err := unix.Recvfrom(int(fd), make([]byte, 1), unix.MSG_DONTWAIT); err != nil && !errors.Is(err, unix.ENOBUFS) {
				return
			}
		}
	})
	return errors.Join(err, f.socket.SetReadDeadline(time.Now().Add(timeout)))
}

// Flowtables names the flowtables of all tables, each as "table/flowtable". A
// connection in one skips the forward hook, so no throttle holds for it and a
// block stops only new connections. The user should be told to turn off flow offloading.
func (f *Firewall) Flowtables() ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.beginExchange(); err != nil {
		return nil, explain("reading", err)
	}
	tables, err := f.conn.ListTables()
	if err != nil {
		return nil, explain("reading", err)
	}
	var names []string
	for _, table := range tables {
		flowtables, err := f.conn.ListFlowtables(table)
		if err != nil {
			return nil, explain("reading", err)
		}
		for _, flowtable := range flowtables {
			names = append(names, table.Name+"/"+flowtable.Name)
		}
	}
	return names, nil
}

// Disturbed delivers a value when someone else may have changed or deleted the
// table, as a reload of the firewall does. The next Apply restores it.
func (f *Firewall) Disturbed() <-chan struct{} { return f.watcher.disturbed }

// Close leaves the table as it is.
func (f *Firewall) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.conn == nil {
		return nil
	}
	err := errors.Join(f.watcher.close(), f.conn.CloseLasting())
	f.conn, f.applied = nil, nil
	return err
}

func explain(doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("%s the firewall needs CAP_NET_ADMIN: run as root, or grant it with "+
			"`sudo setcap cap_net_raw,cap_net_admin+ep $(command -v hwcache)`: %w", doing, err)
	case errors.Is(err, unix.EMSGSIZE), errors.Is(err, unix.ENOBUFS):
		// Only the first user namespace may exceed those limits, and a transaction and its replies must each fit whole.
		return fmt.Errorf("%s the firewall needs larger socket buffers than this container may have: "+
			"on its host, set the sysctls net.core.wmem_max and net.core.rmem_max to %d: %w", doing, socketBuffer, err)
	default:
		return fmt.Errorf("%s the firewall (nftables): %w", doing, err)
	}
}
