package household

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/links"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// surveyPause bounds the work that a flood of the kernel's notices can cause.
	surveyPause = 100 * time.Millisecond
	// repeatInterval is how often a neighbour that keeps answering is reported again.
	repeatInterval = time.Minute
)

type surveyor struct {
	cache    *cache.Cache
	layout   layout
	reported map[netip.Addr]string // the MAC that each address was last reported with
	repeated time.Time
	failing  bool // the last look
}

// Survey fills Networks, Router and Neighbours from the kernel. lan names the interfaces
// that face the devices, if they are known. The function that it returns must be called:
// it keeps those tables up to date until its context ends.
func Survey(ctx context.Context, c *cache.Cache, lan []string) (follow func(context.Context) error, err error) {
	notices, err := netlink.Dial(unix.NETLINK_ROUTE, &netlink.Config{Groups: unix.RTMGRP_LINK | unix.RTMGRP_NEIGH |
		unix.RTMGRP_IPV4_IFADDR | unix.RTMGRP_IPV6_IFADDR | unix.RTMGRP_IPV4_ROUTE | unix.RTMGRP_IPV6_ROUTE})
	if err != nil {
		return nil, fmt.Errorf("watch the network interfaces: %w", err)
	}
	s := &surveyor{cache: c, layout: layout{lan: lan}}
	// On a full disk the rows of the last run serve until there is room.
	if err := s.look(ctx, true); err != nil && !errors.Is(err, cache.ErrStorage) {
		return nil, errors.Join(err, notices.Close())
	}
	return func(ctx context.Context) error {
		s.follow(ctx, notices)
		return nil
	}, nil
}

// follow takes a notice only as a cue to look at everything, so a lost one does no harm.
func (s *surveyor) follow(ctx context.Context, notices *netlink.Conn) {
	linksChanged, anyChanged, closed := make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(closed)
		for ctx.Err() == nil {
			messages, err := notices.Receive()
			if err != nil || len(messages) != 1 || messages[0].Header.Type != unix.RTM_NEWNEIGH && messages[0].Header.Type != unix.RTM_DELNEIGH {
				raise(linksChanged)
			}
			raise(anyChanged)
		}
	}()
	defer func() { notices.Close(); <-closed }()

	for {
		wait := repeatInterval
		if s.failing {
			wait = time.Second
		}
		select {
		case <-anyChanged:
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		withLinks := s.failing
		select {
		case <-linksChanged:
			withLinks = true
		default:
		}
		_ = s.look(ctx, withLinks) // which logs its failure
		time.Sleep(surveyPause)
	}
}

func raise(flag chan<- struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

func (s *surveyor) look(ctx context.Context, withLinks bool) (err error) {
	if withLinks {
		err = s.lookAtLinks(ctx)
	}
	if err = errors.Join(err, s.lookAtNeighbours(ctx)); err != nil && !s.failing && ctx.Err() == nil {
		s.cache.Logger().Warn("cannot follow the router's subnets and neighbours", "error", err)
	}
	s.failing = err != nil
	return err
}

func (s *surveyor) lookAtLinks(ctx context.Context) error {
	all, err := links.Read()
	if err != nil {
		return fmt.Errorf("read the network interfaces: %w", err)
	}
	s.layout.links = all
	return s.layout.write(ctx, s.cache)
}

func (s *surveyor) lookAtNeighbours(ctx context.Context) error {
	all, err := links.Neighbours()
	if err != nil {
		return fmt.Errorf("read the neighbour table: %w", err)
	}
	repeat := time.Since(s.repeated) >= repeatInterval
	if repeat {
		s.repeated = time.Now()
	}
	rows, present := tuple.NewBatch(standard.Neighbours.Schema), map[netip.Addr]string{}
	for _, n := range s.layout.devices(all) {
		if present[n.Address] = n.MAC; s.reported[n.Address] != n.MAC || repeat && n.Current {
			row := rows.Extend(1)
			rows.SetText(row, 0, n.MAC)
			rows.SetText(row, 1, n.Address.String())
		}
	}
	if rows.Len() > 0 {
		if _, err := s.cache.Insert(ctx, standard.Neighbours.Name, rows); err != nil {
			return err
		}
	}
	s.reported = present
	return nil
}
