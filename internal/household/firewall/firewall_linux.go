package firewall

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"sync"
	"time"

	"github.com/google/nftables"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/kernel/offload"
)

// A Firewall controls the table in the network namespace where it was opened.
// It is safe for concurrent use.
type Firewall struct {
	watcher *watcher

	mu          sync.Mutex
	conn        *nftables.Conn // nil once closed
	socket      *netlink.Conn  // under conn
	connections *offload.Connections
	applied     *layout   // what the kernel was last given; nil if unknown
	swept       time.Time // when connections were last taken out of the flowtables
	rehearsed   bool
	lacksNAT    bool // the kernel has refused a table with a portal, and taken it without
	drops       dropLedger
}

// Open changes nothing.
func Open() (*Firewall, error) {
	f := new(Firewall)
	var err error
	f.conn, err = nftables.New(nftables.AsLasting(), nftables.WithSockOptions(func(socket *netlink.Conn) error {
		f.socket = socket
		return nil
	}))
	if err != nil {
		return nil, explain("opening", err)
	}
	if err = errors.Join(f.socket.SetReadBuffer(socketBuffer), f.socket.SetWriteBuffer(socketBuffer)); err == nil {
		f.connections, err = offload.OpenConnections()
	}
	if err != nil {
		f.socket.Close()
		return nil, explain("opening", err)
	}
	if f.watcher, err = startWatcher(f.socket); err != nil {
		f.socket.Close()
		f.connections.Close()
		return nil, explain("opening", err)
	}
	return f, nil
}

// Apply makes the table hold this policy and nothing else, all at once or not at all, and
// says how it holds beside flowtables. It is cheap if the table is known to hold the policy
// already. A change refills each throttle with a second's worth of bytes.
func (f *Firewall) Apply(policy Policy) (Offloading, error) {
	if err := policy.check(); err != nil {
		return NoFlowtables, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	offloading, err := f.offloading()
	if err != nil {
		return offloading, explain("reading", err)
	}
	if err := f.hold(policy, offloading); err != nil {
		return offloading, explain("changing", err)
	}
	if offloading == RestrictedStayOff && len(policy.Rules) > 0 && time.Since(f.swept) > SweepInterval/2 {
		err = f.sweep(policy.Rules)
	}
	return offloading, explain("changing", errors.Join(err, f.connections.ForgetAddressesBut(policy.Addresses)))
}

// hold installs a policy, unless the table has it. A kernel that cannot divert to the portal must still block.
func (f *Firewall) hold(policy Policy, offloading Offloading) error {
	if f.lacksNAT {
		policy.Portal = netip.AddrPort{}
	}
	wanted := newLayout(policy, offloading)
	if !f.watcher.stale.Swap(false) && reflect.DeepEqual(wanted, f.applied) {
		return nil
	}
	err := f.install(wanted)
	if policy.Portal.IsValid() && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EOPNOTSUPP)) {
		policy.Portal = netip.AddrPort{}
		err = f.install(newLayout(policy, offloading))
		f.lacksNAT = err == nil
	}
	return err
}

// LacksNAT reports whether [Policy.Portal] has been left out, because the kernel cannot divert connections.
func (f *Firewall) LacksNAT() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lacksNAT
}

// install also rehearses, the first time, with a rule of each kind that is deleted again within the
// transaction. That has the kernel load its modules now, and not while a download waits to be stopped.
func (f *Firewall) install(content *layout) error {
	if !f.rehearsed {
		f.rehearsed = true
		if f.replace(newLayout(Policy{Rules: []Rule{{}, {Rate: 1}}}, NoFlowtables), content) == nil {
			return nil
		}
	}
	return f.replace(content)
}

// Remove deletes the table, if there is one.
func (f *Firewall) Remove() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return explain("changing", f.replace(nil))
}

// replace gives the table each content in turn, in one transaction. The last stays, and nil is no table.
func (f *Firewall) replace(contents ...*layout) error {
	_ = f.readDrops() // which go with the old table, if nobody has deleted that already
	f.applied, f.swept, f.drops.totals = nil, time.Time{}, nil
	if err := f.beginExchange(); err != nil {
		return err
	}
	for _, content := range contents {
		f.conn.DelTable(f.conn.AddTable(ownTable())) // adding it first makes it no error if there is none
		if content == nil {
			continue
		}
		if err := content.queue(f.conn); err != nil {
			return err
		}
	}
	if err := f.conn.Flush(); err != nil {
		return err
	}
	f.applied = contents[len(contents)-1]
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

// Disturbed delivers a value when someone else may have changed or deleted the table, as a reload
// of the firewall does, or has added or deleted a flowtable. The next Apply sets that right.
func (f *Firewall) Disturbed() <-chan struct{} { return f.watcher.disturbed }

// Close leaves the table as it is.
func (f *Firewall) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.conn == nil {
		return nil
	}
	err := errors.Join(f.watcher.close(), f.connections.Close(), f.conn.CloseLasting())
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
