package model

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const endOfTime = tuple.Time(math.MaxUint64)

// mention chooses the events that hold some text, whenever they were.
func mention(pattern string) cache.Mention {
	return cache.Mention{Pattern: regexp.MustCompile("(?i)" + strings.ToValidUTF8(pattern, "\ufffd")), To: endOfTime}
}

// givenAwayQuery has a row for each address of each device that is no longer a person's, with when sites were recorded as theirs.
const givenAwayQuery = `
	with theirs as (
		select macaddr, min(at) as since, max(at) as until
		from (select macaddr, person, tstamp as at from SiteTraffic union all select macaddr, person, tstamp from SiteRequests)
		where lower('person:' || person) = lower(?) and macaddr not in (select macaddr from HouseholdMembers where who = lower(?))
		group by macaddr)
	select theirs.macaddr as macaddr, coalesce(ipaddr, theirs.macaddr) as ipaddr, since, until
	from theirs left join (select macaddr, ipaddr, min(tstamp) as began from Traffic where ipaddr <> '' group by 1, 2) held
		on held.macaddr = theirs.macaddr and began <= until`

// personMentions chooses the events that have a person's who, by itself or in a line of the log,
// and those of the devices that they have given away, from when those were theirs.
func (m *Model) personMentions(ctx context.Context, who string) ([]cache.Mention, error) {
	const delay = tuple.Time(6 * time.Second) // by which household_sites may be behind the packets
	mentions := []cache.Mention{mention(regexp.QuoteMeta(who) + `($|"| \w+=)`)}
	tenures, err := selectRows(ctx, m, tenureOf, givenAwayQuery, tuple.StringValue(who), tuple.StringValue(who))
	for _, t := range tenures {
		theirs := mention(patternFor(t.mac) + "|" + patternFor(t.address))
		theirs.From, theirs.To = max(t.from, delay)-delay, t.to
		mentions = append(mentions, theirs)
	}
	return mentions, err
}

// A tenure is the time during which Traffic shows a device using an address.
type tenure struct {
	mac, address string
	from, to     tuple.Time
}

func tenureOf(r row) tenure {
	return tenure{r.text("macaddr"), r.text("ipaddr"), r.value("since").Tstamp(), r.value("until").Tstamp()}
}

// tenuresQuery gives what a MAC did before it was merged to the device that has it now.
const tenuresQuery = `
	select coalesce(device, held.macaddr) as macaddr, ipaddr, min(began) as since, max(ended) as until
	from (select macaddr, ipaddr, min(tstamp) as began, max(tstamp) as ended from Traffic where ipaddr <> '' group by 1, 2) held
		left join MergedMacs merged on merged.macaddr = held.macaddr
	group by 1, 2`

// deviceMentions chooses the events that have one of a device's MACs or addresses, which are its keys. They include
// the addresses that Traffic shows it to have had, but not while another device had those.
func (m *Model) deviceMentions(ctx context.Context, mac string, keys []string) ([]cache.Mention, error) {
	tenures, err := selectRows(ctx, m, tenureOf, tenuresQuery)
	keys = slices.Clone(keys)
	for _, t := range tenures {
		if t.mac == mac && !slices.Contains(keys, t.address) {
			keys = append(keys, t.address)
		}
	}
	mentions := make([]cache.Mention, len(keys))
	for i, key := range keys {
		mentions[i] = mention(patternFor(key))
		own := slices.IndexFunc(tenures, func(t tenure) bool { return t.mac == mac && t.address == key })
		for _, other := range tenures {
			switch {
			case other.address != key || other.mac == mac || other.mac == key: // The last is traffic from before the MAC was known.
			case own < 0 || other.to < tenures[own].from:
				mentions[i].From = max(mentions[i].From, other.to+1)
			case other.from > tenures[own].to:
				mentions[i].To = min(mentions[i].To, tenures[own].to)
			}
		}
	}
	return mentions, err
}
