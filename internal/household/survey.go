package household

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/tuple"
)

// A layout is the router's interfaces, and the names of those whose devices are counted.
type layout struct {
	links links.Links
	names []string
}

// networks returns the rows of Networks, without their keys. A subnet of another interface
// is local only if it is plainly not the way to the Internet.
func (l layout) networks() map[string][]string {
	lan, local, lans := map[string][]string{}, map[string][]string{}, l.links.LANs(l.names)
	for _, link := range l.links {
		for _, address := range link.Addresses {
			switch prefix := address.Masked().String(); {
			case !address.Addr().IsGlobalUnicast() || address.IsSingleIP():
			case lans.Has(link.Index):
				lan[prefix] = []string{"lan", link.Name}
			case !link.Uplink:
				local[prefix] = []string{"local", link.Name}
			}
		}
		// Routes lead to a VPN's peers, and to the devices behind a second router.
		for _, route := range link.Routes {
			inSubnet := slices.ContainsFunc(link.Addresses, func(a netip.Prefix) bool {
				return !a.IsSingleIP() && a.Bits() <= route.Bits() && a.Contains(route.Addr())
			})
			if lans.Has(link.Index) && links.IsPrivate(route) && !inSubnet {
				lan[route.String()] = []string{"lan", link.Name}
			}
		}
	}
	if len(lan) == 0 || !l.links.HasUplink() {
		return lan
	}
	maps.Copy(local, lan)
	return local
}

// own returns the rows of Router, without their keys.
func (l layout) own() map[string][]string {
	rows := map[string][]string{}
	for _, link := range l.links {
		if len(link.HardwareAddr) > 0 {
			rows[link.HardwareAddr.String()] = []string{link.Name}
		}
		for _, address := range link.Addresses {
			if address.Addr().IsGlobalUnicast() {
				rows[address.Addr().String()] = []string{link.Name}
			}
		}
	}
	return rows
}

// devices picks the neighbours on the LANs.
func (l layout) devices(all []links.Neighbour) []links.Neighbour {
	lans := l.links.LANs(l.names)
	return slices.DeleteFunc(all, func(n links.Neighbour) bool { return !lans.Has(n.Link) || !n.Address.IsGlobalUnicast() })
}

func (l layout) write(ctx context.Context, c *cache.Cache) error {
	if err := mirror(ctx, c, "Router", []string{"address", "interface"}, l.own()); err != nil {
		return err
	}
	return mirror(ctx, c, "Networks", []string{"prefix", "kind", "interface"}, l.networks())
}

// Unsurvey removes what an earlier [Survey] wrote, for a server that is not the router.
func Unsurvey(ctx context.Context, c *cache.Cache) error {
	err := layout{}.write(ctx, c)
	if errors.Is(err, cache.ErrStorage) {
		c.Logger().Warn("Networks and Router keep the rows of an earlier run", "error", err)
		return nil
	}
	return err
}

// mirror makes the rows of a table that name an interface, in their last column, equal to
// want. It leaves the user's rows alone, and writes nothing if nothing has changed.
func mirror(ctx context.Context, c *cache.Cache, table string, columns []string, want map[string][]string) error {
	result, err := c.Exec(ctx, fmt.Sprintf("select %s from %s", strings.Join(columns, ", "), table))
	if err != nil {
		return err
	}
	var stale []tuple.Value
	for row := range result.Rows.Len() {
		have := make([]string, len(columns))
		for column := range have {
			have[column] = result.Rows.Text(row, column)
		}
		if key := have[0]; have[len(have)-1] == "" || slices.Equal(have[1:], want[key]) {
			delete(want, key)
		} else if want[key] == nil {
			stale = append(stale, tuple.StringValue(key))
		}
	}
	if len(want) > 0 {
		rows := tuple.NewBatch(result.Rows.Schema())
		for key, rest := range want {
			row := rows.Extend(1)
			for column, text := range append([]string{key}, rest...) {
				rows.SetText(row, column, text)
			}
		}
		if _, err := c.Upsert(ctx, table, rows); err != nil {
			return err
		}
	}
	for _, key := range stale {
		if _, err := c.Exec(ctx, fmt.Sprintf("delete from %s where %s = ?", table, columns[0]), key); err != nil {
			return err
		}
	}
	return nil
}
