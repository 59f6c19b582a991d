package connections

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A Tracker follows the connections of the network namespace where it was opened.
type Tracker struct {
	ledger   *ledger
	table    int // a socket for reading the table
	events   int // and one for the reports of ended connections
	buffer   []byte
	readings []reading
	tracking bool // some poll has found a connection
}

// Open starts to follow connections. [Tracker.Poll] and [Tracker.Wait] pass the
// traffic from now on to count.
func Open(count func(Flow, Counts)) (*Tracker, error) {
	t := &Tracker{ledger: newLedger(count), buffer: make([]byte, 1<<16)}
	var err error
	if t.events, err = openSocket(); err != nil {
		return nil, err
	}
	if t.table, err = openSocket(); err != nil {
		unix.Close(t.events)
		return nil, err
	}
	if err := t.start(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func openSocket() (int, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_NETFILTER)
	return fd, os.NewSyscallError("socket", err)
}

func (t *Tracker) start() error {
	if err := t.subscribe(); err != nil {
		return err
	}
	// Binding has loaded the kernel's modules, if it could.
	for _, name := range []string{"nf_conntrack_acct", "nf_conntrack_events"} {
		if err := turnOn(name); err != nil {
			return err
		}
	}
	_, err := t.Poll()
	return err
}

// subscribe asks for reliable reports of ended connections: if the socket is
// full, the kernel keeps the connection and tries again.
func (t *Tracker) subscribe() error {
	if unix.SetsockoptInt(t.events, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, eventBuffer) != nil {
		_ = unix.SetsockoptInt(t.events, unix.SOL_SOCKET, unix.SO_RCVBUF, eventBuffer) // in a container; any size works
	}
	for _, option := range []int{unix.NETLINK_BROADCAST_ERROR, unix.NETLINK_NO_ENOBUFS} {
		if err := unix.SetsockoptInt(t.events, unix.SOL_NETLINK, option, 1); err != nil {
			return os.NewSyscallError("setsockopt", err)
		}
	}
	address := &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: 1 << (unix.NFNLGRP_CONNTRACK_DESTROY - 1)}
	return os.NewSyscallError("bind", unix.Bind(t.events, address))
}

// turnOn sets a sysctl of the connection tracker, if it is off.
func turnOn(name string) error {
	path := "/proc/sys/net/netfilter/" + name
	value, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("the kernel has no net.netfilter.%s: %s", name, loadModule)
	}
	if err != nil || strings.TrimSpace(string(value)) != "0" {
		return err
	}
	if os.WriteFile(path, []byte("1"), 0) != nil {
		return fmt.Errorf("net.netfilter.%s is off, and this process may not change it: turn it on with `sudo sysctl -w net.netfilter.%[1]s=1`", name)
	}
	return nil
}

const loadModule = "load the module with `sudo modprobe nf_conntrack_netlink`, which on OpenWrt is in the package kmod-nf-conntrack-netlink"

// Close releases the tracker.
func (t *Tracker) Close() {
	unix.Close(t.events)
	unix.Close(t.table)
}

// Stats returns the counts so far.
func (t *Tracker) Stats() Stats {
	stats := t.ledger.stats
	stats.Vacant = !t.tracking && t.ledger.poll >= pollsVacant
	return stats
}

// Poll counts all traffic up to now, and returns the number of connections in the table.
func (t *Tracker) Poll() (connections int, err error) {
	t.readings = t.readings[:0]
	err = dump(t.table, t.buffer, func(entry []byte) {
		connections++
		if r, dying := decodeEntry(entry); !dying && !r.overLoopback() {
			t.readings = append(t.readings, r)
		}
	})
	if err != nil {
		return 0, fmt.Errorf("cannot read the kernel's connections (%w): %s", err, loadModule)
	}
	if err := t.readEvents(); err != nil {
		return 0, err
	}
	t.ledger.polled(t.readings)
	t.tracking = t.tracking || connections > 0
	return connections, nil
}

// Wait counts the connections that have ended. If there are none it waits for one, up to the timeout.
func (t *Tracker) Wait(timeout time.Duration) error {
	fds := []unix.PollFd{{Fd: int32(t.events), Events: unix.POLLIN}}
	if _, err := unix.Poll(fds, int(max(timeout, 0).Milliseconds())+1); err != nil && !errors.Is(err, unix.EINTR) {
		return os.NewSyscallError("poll", err)
	}
	return t.readEvents()
}

func (t *Tracker) readEvents() error {
	for range maxEventsAtOnce {
		n, _, err := unix.Recvfrom(t.events, t.buffer, unix.MSG_DONTWAIT)
		if errors.Is(err, unix.EAGAIN) {
			break
		} else if err != nil {
			return os.NewSyscallError("recvfrom", err)
		}
		_, err = readMessages(t.buffer[:n], func(entry []byte) {
			if r, _ := decodeEntry(entry); !r.overLoopback() {
				t.ledger.ended(r)
			}
		})
		if err != nil {
			return fmt.Errorf("reading the report of a connection's end: %w", err)
		}
	}
	return nil
}

func (f Flow) overLoopback() bool { return f.Src.Addr().IsLoopback() }
