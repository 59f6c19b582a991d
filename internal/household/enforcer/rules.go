package enforcer

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/firewall"
)

// A restriction is a row of Restrictions.
type restriction struct {
	who, action, reason string
	rate                int64
}

// newcomers is the who of the restriction that holds from a new device's first packet.
const newcomers = "default"

// rulesQuery has a row for each restriction, each device under it, and each address of that, newest first.
// An address or a network is matched by itself and the household by its LANs, so they list no devices. Beside a
// saved older household_allowances, which writes Restrictions itself, the restriction of newcomers is only ever a request.
const rulesQuery = `
with Wanted as (
    select who, action, reason, rate from Restrictions
    union all
    select who, action, reason, rate from RestrictionRequests
    where id = 'default' and ends = 0 and who not in (select who from Restrictions)
), Covered as (
    select who, macaddr from HouseholdMembers where kind not in ('address', 'network', 'household')
)
select r.who, action, reason, rate, coalesce(m.macaddr, r.who) as member, coalesce(ipaddr, '')
from Wanted r left join Covered m on m.who = r.who left join Addresses a on a.macaddr = m.macaddr
order by r.who, member, a.tstamp desc, ipaddr`

// admittedQuery has a row for each address of each device that has been admitted: it has
// no copy of a default allowance that is nothing, or its copy is topped up or paused.
const admittedQuery = `
with Admitted as (
    select lower(macaddr) as who from Devices
    where macaddr not in (select iif(owner = '', ipaddr, owner) from Allowances where inherited and bytes <= 0 and extra = 0 and paused = 0)
    union
    select lower(substr(ipaddr, 1, 17)) from Allowances where not inherited and regexp_like(ipaddr, '^..(:..){5}($| #)')
)
select who, coalesce(ipaddr, '') from Admitted left join Addresses on macaddr = who order by who, ipaddr`

// exemptQuery has a row for each address of each device that the restrictions of the household and its lines leave alone.
const exemptQuery = `
select who, coalesce(ipaddr, '') from HouseholdRules left join Addresses on macaddr = who where exempt <> 0 order by who, ipaddr`

// A ruleSet is what the tables ask of the firewall.
type ruleSet struct {
	restrictions []restriction
	rules        []firewall.Rule // one for each of those, but that of newcomers
	newcomers    *firewall.Rule  // for the devices that have not been admitted; nil if they are free
}

// on returns the rules for a router's LANs.
func (s ruleSet) on(r router) []firewall.Rule {
	rules := slices.Clone(s.rules)
	for i := range rules {
		if rules[i].Name == "household" {
			rules[i].AllOn = r.lans.Names()
		}
		// A who is in lower case, and the name of an interface need not be.
		if at := slices.IndexFunc(r.names, func(name string) bool { return strings.EqualFold(name, rules[i].Via) }); at >= 0 {
			rules[i].Via = r.names[at]
		}
	}
	if s.newcomers != nil {
		// Only on a LAN that the server watches can a device become known, and be admitted.
		rules = append(rules, *s.newcomers)
		rules[len(rules)-1].AllOn = r.metered.Names()
	}
	return rules
}

func readRules(ctx context.Context, c *cache.Cache) (s ruleSet, err error) {
	result, err := c.Exec(ctx, rulesQuery)
	if err != nil {
		return s, err
	}
	rows := result.Rows
	for row := range rows.Len() {
		r := restriction{rows.Text(row, 0), rows.Text(row, 1), rows.Text(row, 2), rows.Int(row, 3)}
		if r.who == newcomers {
			s.restrictions = append(s.restrictions, r)
			if s.newcomers, err = readNewcomers(ctx, c, r); err != nil {
				return s, err
			}
			continue
		}
		if row == 0 || r.who != rows.Text(row-1, 0) {
			s.restrictions, s.rules = append(s.restrictions, r), append(s.rules, newRule(r.who, r.action, r.rate))
		}
		rule := &s.rules[len(s.rules)-1]
		isNext := len(rule.Members) == 0 || rows.Text(row, 4) != rows.Text(row-1, 4)
		rule.Members = addAddress(rule.Members, isNext, rows.Text(row, 4), rows.Text(row, 5))
	}
	if err := s.addWideMembers(ctx, c); err != nil {
		return s, err
	}
	return s, s.addMergedMACs(ctx, c)
}

// addWideMembers completes the rules that are for a network, a line or the household.
func (s ruleSet) addWideMembers(ctx context.Context, c *cache.Cache) error {
	exempt, err := readMembers(ctx, c, exemptQuery)
	if err != nil {
		return err
	}
	result, err := c.Exec(ctx, "select who, prefix from NetworkPrefixes order by id")
	if err != nil {
		return err
	}
	for i := range s.rules {
		rule := &s.rules[i]
		if line, isLine := strings.CutPrefix(rule.Name, "line:"); isLine {
			rule.Via = line
		}
		if rule.Via != "" || rule.Name == "household" {
			rule.Exempt = exempt
		}
		for row := range result.Rows.Len() {
			network, err := netip.ParsePrefix(result.Rows.Text(row, 1))
			if err == nil && !network.Addr().Is4In6() && result.Rows.Text(row, 0) == rule.Name {
				rule.Networks = append(rule.Networks, network)
			}
		}
	}
	return nil
}

// readMembers runs a query that gives devices in order, with a row for each of their addresses.
func readMembers(ctx context.Context, c *cache.Cache, query string) (members []firewall.Member, err error) {
	result, err := c.Exec(ctx, query)
	if err != nil {
		return nil, err
	}
	rows := result.Rows
	for row := range rows.Len() {
		members = addAddress(members, row == 0 || rows.Text(row, 0) != rows.Text(row-1, 0), rows.Text(row, 0), rows.Text(row, 1))
	}
	return members, nil
}

// readNewcomers returns the rule that restricts every device but those that have been admitted.
func readNewcomers(ctx context.Context, c *cache.Cache, r restriction) (*firewall.Rule, error) {
	rule := newRule(r.who, r.action, r.rate)
	admitted, err := readMembers(ctx, c, admittedQuery)
	rule.Except = admitted
	return &rule, err
}

func newRule(who, action string, rate int64) firewall.Rule {
	if action == "throttle" {
		return firewall.Rule{Name: who, Rate: min(max(rate, 1), firewall.MaxRate)}
	}
	return firewall.Rule{Name: who}
}

// addAddress adds an address to the last member, after starting the next if it is for that.
func addAddress(members []firewall.Member, isNext bool, member, address string) []firewall.Member {
	if isNext {
		members = append(members, firewall.Member{})
		identify(&members[len(members)-1], member)
	}
	identify(&members[len(members)-1], address)
	return members
}

// identify adds a MAC or an address to a member. Any other text, such as a person with no devices, matches nothing.
func identify(member *firewall.Member, text string) {
	if address, err := netip.ParseAddr(text); err == nil {
		address = address.Unmap().WithZone("")
		if !slices.Contains(member.Addresses, address) {
			member.Addresses = append(member.Addresses, address)
		}
	} else if mac, err := net.ParseMAC(text); err == nil && len(mac) == 6 {
		member.MAC = mac
	}
}

// fit drops the oldest addresses of the devices that have most, until the firewall can take
// the rules. Otherwise one device that invents MACs and addresses could stop all enforcement.
func fit(rules []firewall.Rule) (fitted []firewall.Rule, warning string) {
	for {
		matches, most := len(rules), 0
		for _, rule := range rules {
			matches += len(rule.Networks)
			for _, member := range rule.Members {
				matches, most = matches+1+len(member.Addresses), max(most, len(member.Addresses))
			}
		}
		if matches <= firewall.MaxMatches || most <= 1 {
			return rules, warning
		}
		for _, rule := range rules {
			for i, member := range rule.Members {
				rule.Members[i].Addresses = member.Addresses[:min(len(member.Addresses), most-1)]
			}
		}
		warning = fmt.Sprintf("The firewall is full, so it holds only the newest %d addresses of each device.", most-1)
	}
}
