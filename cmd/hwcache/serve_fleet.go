package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/fleet"
)

// fleetPart joins a fleet before the scripts run, so that they can name the tables that it fills.
type fleetPart struct {
	options fleet.Options
	work    string
	flags   *pflag.FlagSet
	member  *fleet.Member // nil without --nats
}

func (p *fleetPart) addFlags(flags *pflag.FlagSet) {
	o := &p.options
	flags.StringVar(&o.URL, "nats", "", "join a fleet through the NATS JetStream server at this `URL`")
	f := pflag.NewFlagSet("fleet", pflag.ContinueOnError)
	f.SortFlags = false
	f.StringVar(&o.Credentials, "nats-creds", "", "a `FILE` of NATS credentials, or with an NKey seed")
	f.StringVar(&o.CA, "nats-ca", "", "trust the broker's certificate if an authority in this PEM `FILE` signed it")
	f.StringVar(&o.Certificate, "nats-cert", "", "show the broker the certificate in this PEM `FILE`")
	f.StringVar(&o.Key, "nats-key", "", "the PEM `FILE` with that certificate's key")
	f.StringVar(&o.Site, "site", "", "the `NAME` of this cache in the fleet")
	f.StringArrayVar(&o.Export, "export", nil, "send a `TOPIC` to the fleet; may be repeated")
	f.StringArrayVar(&o.Import, "import", nil, "take in other sites' rows of a `TOPIC[=TABLE]`; may be repeated")
	f.StringArrayVar(&o.Push, "push", nil, "set a persistent `TABLE` for the whole fleet; may be repeated")
	f.StringArrayVar(&o.Pull, "pull", nil, "keep a persistent `TABLE` as it is pushed; may be repeated")
	f.IntVar(&o.Partitions, "partitions", 1, "the `NUMBER` of partitions of each topic, the same in the whole fleet")
	f.StringArrayVar(&o.PartitionKeys, "partition-key", nil, "split by `TOPIC=COLUMN[+COLUMN]` and not by site; may be repeated")
	f.StringArrayVar(&o.Job, "job", nil, "a `FILE` of CQL or a .gapl automaton that runs on every partition; may be repeated")
	f.StringVar(&p.work, "work", "", "run the job on these `PARTITIONS`, such as 0-3,6, or all")
	f.BoolVar(&o.Collect, "collect", false, "take in the job's results, and combine the partial ones")
	p.flags = f
	flags.AddFlagSet(f)
}

func (p *fleetPart) start(ctx context.Context, s *service) (err error) {
	if p.options.URL == "" {
		p.flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = usagef("--%s needs --nats", flag.Name)
			}
		})
		return err
	}
	if p.options.Work, err = parsePartitions(p.work, p.options.Partitions); err != nil {
		return usagef("--work: %w", err)
	}
	p.options.Dir, p.options.Print = filepath.Join(s.folder, "partitions"), s.stderr
	if p.member, err = fleet.Join(ctx, s.cache, p.options); err != nil {
		return err
	}
	s.onStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		_ = s.cache.Drain(ctx) // so that what automata publish last is exported; the cache's own stop reports a failure
		p.member.Close()
		return nil
	})
	return nil
}

func parsePartitions(list string, count int) (partitions []int, err error) {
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

// fleetLinksPart sets the member going after the scripts, which may create the tables that it exports.
type fleetLinksPart struct{ joined *fleetPart }

func (fleetLinksPart) addFlags(*pflag.FlagSet) {}

func (p fleetLinksPart) start(context.Context, *service) error {
	if p.joined.member == nil {
		return nil
	}
	return p.joined.member.Start()
}
