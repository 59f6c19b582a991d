package enforcer

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/firewall"
)

// A restriction is a row of Restrictions.
type restriction struct {
	who, action, reason string
	rate                int64
}

// membersQuery has a row for each restriction, each device under it, and each address of that, newest first.
const membersQuery = `
with Members as (
    select who, macaddr from Restrictions join Devices on who = lower(macaddr)
    union
    select who, macaddr from Restrictions join Devices on who = 'person:' || lower(person) where person <> ''
)
select r.who, action, reason, rate, coalesce(m.macaddr, r.who) as member, coalesce(ipaddr, '')
from Restrictions r left join Members m on m.who = r.who left join Addresses a on a.macaddr = m.macaddr
order by r.who, member, a.tstamp desc, ipaddr`

// readRules returns the restrictions, and a rule for each, as they are at one moment.
func readRules(ctx context.Context, client *clients.Client) (restrictions []restriction, rules []firewall.Rule, err error) {
	result, err := client.Exec(ctx, membersQuery)
	if err != nil {
		return nil, nil, err
	}
	rows := result.Rows
	for row := range rows.Len() {
		r := restriction{rows.Text(row, 0), rows.Text(row, 1), rows.Text(row, 2), rows.Int(row, 3)}
		first := row == 0 || r.who != rows.Text(row-1, 0)
		if first {
			rule := firewall.Rule{Name: r.who, Everyone: r.who == "household"}
			if r.action == "throttle" {
				rule.Rate = min(max(r.rate, 1), firewall.MaxRate)
			}
			restrictions, rules = append(restrictions, r), append(rules, rule)
		}
		rule, member := &rules[len(rules)-1], rows.Text(row, 4)
		if first || member != rows.Text(row-1, 4) {
			rule.Members = append(rule.Members, firewall.Member{})
			identify(&rule.Members[len(rule.Members)-1], member)
		}
		identify(&rule.Members[len(rule.Members)-1], rows.Text(row, 5))
	}
	return restrictions, rules, nil
}

// identify adds a MAC or an address to a member. Any other text, such as a person with no devices, matches nothing.
func identify(member *firewall.Member, text string) {
	if address, err := netip.ParseAddr(text); err == nil {
		if address = address.Unmap().WithZone(""); !slices.Contains(member.Addresses, address) {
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
