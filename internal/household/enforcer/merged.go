package enforcer

import (
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/firewall"
)

// addMergedMACs makes each further MAC of a device a member wherever the device is one, since uploads are matched by MAC.
func (s ruleSet) addMergedMACs(ctx context.Context, c *cache.Cache) error {
	result, err := c.Exec(ctx, "select device, macaddr from MergedMacs order by macaddr")
	if err != nil {
		return err
	}
	further := map[string][]firewall.Member{}
	for row := range result.Rows.Len() {
		device := result.Rows.Text(row, 0)
		further[device] = addAddress(further[device], true, result.Rows.Text(row, 1), "")
	}
	extend := func(members []firewall.Member) []firewall.Member {
		for _, member := range slices.Clone(members) {
			members = append(members, further[member.MAC.String()]...)
		}
		return members
	}
	for i := range s.rules {
		s.rules[i].Members, s.rules[i].Exempt = extend(s.rules[i].Members), extend(slices.Clip(s.rules[i].Exempt))
	}
	if s.newcomers != nil {
		s.newcomers.Except = extend(s.newcomers.Except)
	}
	return nil
}
