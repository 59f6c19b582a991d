package household

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/kernel/links"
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

// Survey fills Networks, Router and Neighbours from the kernel, given the names of the interfaces whose devices
// are counted. The function that it returns must be called: it keeps those tables up to date until its context ends.
func Survey(ctx context.Context, c *cache.Cache, interfaces []string) (follow func(context.Context) error, err error) {
	watcher, err := links.Watch(true)
	if err != nil {
		return nil, err
	}
	s := &surveyor{cache: c, layout: layout{names: interfaces}}
	// On a full disk the rows of the last run serve until there is room.
	if err := s.look(ctx, true); err != nil && !errors.Is(err, cache.ErrStorage) {
		watcher.Close()
		return nil, err
	}
	return func(ctx context.Context) error {
		defer watcher.Close()
		s.follow(ctx, watcher)
		return nil
	}, nil
}

func (s *surveyor) follow(ctx context.Context, watcher *links.Watcher) {
	for {
		wait, withLinks := repeatInterval, s.failing
		if s.failing {
			wait = time.Second
		}
		select {
		case <-watcher.Links:
			withLinks = true
		case <-watcher.Neighbours:
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		_ = s.look(ctx, withLinks) // which logs its failure
		time.Sleep(surveyPause)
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
		return err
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
		present[n.Address] = n.MAC
		if s.reported[n.Address] != n.MAC || repeat && n.Current {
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
