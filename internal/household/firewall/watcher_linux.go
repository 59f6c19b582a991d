package firewall

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/google/nftables"
	"github.com/mdlayher/netlink"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A watcher listens to the kernel's announcements of changes to nftables.
type watcher struct {
	socket    *netlink.Conn
	stale     atomic.Bool // the table may differ from what was last applied
	disturbed chan struct{}
	done      chan struct{}
}

// startWatcher watches for the changes that were not made through own.
func startWatcher(own *netlink.Conn) (*watcher, error) {
	filter, err := notFrom(own)
	if err != nil {
		return nil, err
	}
	socket, err := netlink.Dial(unix.NETLINK_NETFILTER, nil)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(socket.SetBPF(filter), socket.JoinGroup(unix.NFNLGRP_NFTABLES)); err != nil {
		socket.Close()
		return nil, err
	}
	w := &watcher{socket: socket, disturbed: make(chan struct{}, 1), done: make(chan struct{})}
	go w.run()
	return w, nil
}

// notFrom returns a socket filter that drops the announcements of a socket's own
// changes. In the kernel they cannot overflow the queue, which would look like a disturbance.
func notFrom(socket *netlink.Conn) ([]bpf.RawInstruction, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	var name unix.Sockaddr
	var nameErr error
	if err := raw.Control(func(fd uintptr) { name, nameErr = unix.Getsockname(int(fd)) }); err != nil || nameErr != nil {
		return nil, errors.Join(err, nameErr)
	}
	const portOffset = 12 // in a netlink header, which is in the machine's byte order; a filter reads big-endian
	port := binary.NativeEndian.AppendUint32(nil, name.(*unix.SockaddrNetlink).Pid)
	return bpf.Assemble([]bpf.Instruction{
		bpf.LoadAbsolute{Off: portOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: binary.BigEndian.Uint32(port), SkipTrue: 1},
		bpf.RetConstant{Val: math.MaxUint32},
		bpf.RetConstant{Val: 0},
	})
}

func (w *watcher) run() {
	defer close(w.done)
	for {
		messages, err := w.socket.Receive()
		overflowed := errors.Is(err, unix.ENOBUFS)
		if err != nil && !overflowed {
			return // closed
		}
		stale := overflowed || slices.ContainsFunc(messages, concernsOwnTable)
		if stale {
			w.stale.Store(true)
		}
		if stale || slices.ContainsFunc(messages, concernsFlowtable) {
			select {
			case w.disturbed <- struct{}{}:
			default:
			}
		}
	}
}

func concernsFlowtable(m netlink.Message) bool {
	kind := m.Header.Type & 0xff
	return kind == nftables.NFT_MSG_NEWFLOWTABLE || kind == nftables.NFT_MSG_DELFLOWTABLE
}

// concernsOwnTable relies on every kind of object naming its table in the same attribute.
func concernsOwnTable(m netlink.Message) bool {
	const headerSize = 4 // the family, a version and a generation
	if len(m.Data) < headerSize || m.Data[0] != unix.NFPROTO_INET {
		return false
	}
	attributes, err := netlink.NewAttributeDecoder(m.Data[headerSize:])
	if err != nil {
		return true
	}
	for attributes.Next() {
		if attributes.Type() == unix.NFTA_TABLE_NAME {
			return attributes.String() == tableName
		}
	}
	return false
}

func (w *watcher) close() error {
	err := w.socket.Close()
	<-w.done
	return err
}
