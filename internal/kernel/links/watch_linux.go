package links

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// A Watcher tells when the kernel's tables may have changed. It does not say how, so a
// notice that the kernel could not deliver does no harm: the reader looks at everything again.
type Watcher struct {
	Links      chan struct{} // has a value when [Read] may give something new
	Neighbours chan struct{} // likewise for [Neighbours], if that was asked for

	socket *netlink.Conn
	done   chan struct{}
}

// Watch starts to watch the calling thread's network namespace.
func Watch(neighboursToo bool) (*Watcher, error) {
	groups := uint32(unix.RTMGRP_LINK | unix.RTMGRP_IPV4_IFADDR | unix.RTMGRP_IPV6_IFADDR | unix.RTMGRP_IPV4_ROUTE | unix.RTMGRP_IPV6_ROUTE)
	if neighboursToo {
		groups |= unix.RTMGRP_NEIGH
	}
	socket, err := netlink.Dial(unix.NETLINK_ROUTE, &netlink.Config{Groups: groups})
	if err != nil {
		return nil, fmt.Errorf("watch the network interfaces: %w", err)
	}
	w := &Watcher{Links: make(chan struct{}, 1), Neighbours: make(chan struct{}, 1), socket: socket, done: make(chan struct{})}
	go w.run()
	return w, nil
}

func (w *Watcher) run() {
	defer close(w.done)
	for {
		messages, err := w.socket.Receive()
		overflowed := errors.Is(err, unix.ENOBUFS)
		if err != nil && !overflowed {
			return // closed
		}
		if overflowed || slices.ContainsFunc(messages, isAboutNeighbour) {
			signal(w.Neighbours)
		}
		if overflowed || len(slices.DeleteFunc(messages, isAboutNeighbour)) > 0 {
			signal(w.Links)
		}
	}
}

func isAboutNeighbour(m netlink.Message) bool {
	return m.Header.Type == unix.RTM_NEWNEIGH || m.Header.Type == unix.RTM_DELNEIGH
}

func signal(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}

// Close stops the watcher.
func (w *Watcher) Close() {
	w.socket.Close()
	<-w.done
}
