package server

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/internal/fleet"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func (s *Server) joinFleet(ctx context.Context) (err error) {
	options := s.config.Fleet
	if options.URL == "" {
		return nil
	}
	if options.Partitions == 0 { // to which the fleet would give its default
		return diag.Usagef("--partitions cannot be 0: expected 1 or more")
	}
	options.Dir, options.Print = filepath.Join(s.Folder, "partitions"), s.config.Cache.Print
	if s.member, err = fleet.Join(ctx, s.Cache, options); err != nil {
		return err
	}
	s.OnStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		s.Cache.StopClock()
		_ = s.Cache.Drain(ctx) // so that what automata publish last is exported; the cache's own stop reports a failure
		s.member.Close()
		return nil
	})
	return nil
}

func (s *Server) startFleet(context.Context) error {
	if s.member == nil {
		return nil
	}
	return s.member.Start()
}

// ParsePartitions reads a list such as 0-3,6, or "all" of count.
func ParsePartitions(list string, count int) (partitions []int, err error) {
	if list == "all" {
		list = fmt.Sprint("0-", count-1)
	}
	for _, span := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
		from, to, ranged := strings.Cut(strings.TrimSpace(span), "-")
		if !ranged {
			to = from
		}
		first, badFirst := strconv.ParseUint(from, 10, 16)
		last, badLast := strconv.ParseUint(to, 10, 16)
		if badFirst != nil || badLast != nil || last < first {
			return nil, fmt.Errorf("%q is neither a partition nor a range such as 0-3", span)
		}
		for n := first; n <= last; n++ {
			partitions = append(partitions, int(n))
		}
	}
	return partitions, nil
}
