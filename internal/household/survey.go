package household

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/links"
	"github.com/hwcache/hwcache/tuple"
)

// A layout is the router's interfaces, and the names of those that face the devices.
type layout struct {
	links []links.Link
	lan   []string
}

// networks returns the rows of Networks, without their keys. A subnet of another interface
// is local only if it is plainly not the way to the Internet.
func (l layout) networks() map[string][]string {
	lan, local, routed := map[string][]string{}, map[string][]string{}, false
	for _, link := range l.links {
		routed = routed || link.Uplink
		for _, address := range link.Addresses {
			switch prefix := address.Masked().String(); {
			case !address.Addr().IsGlobalUnicast() || address.IsSingleIP():
			case slices.Contains(l.lan, link.Name):
				lan[prefix] = []string{"lan", link.Name}
			case !link.Uplink:
				local[prefix] = []string{"local", link.Name}
			}
		}
	}
	if len(lan) == 0 || !routed {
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

// devices picks the neighbours on the LAN. If no interface was named, those are the
// ones away from the uplinks whose MAC has a private address.
func (l layout) devices(all []links.Neighbour) []links.Neighbour {
	byIndex, private := map[int]links.Link{}, map[string]bool{}
	for _, link := range l.links {
		byIndex[link.Index] = link
	}
	for _, n := range all {
		private[n.MAC] = private[n.MAC] || n.Address.IsPrivate()
	}
	return slices.DeleteFunc(all, func(n links.Neighbour) bool {
		link := byIndex[n.Link]
		onLAN := slices.Contains(l.lan, link.Name) || len(l.lan) == 0 && !link.Uplink && private[n.MAC]
		return !onLAN || !n.Address.IsGlobalUnicast()
	})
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
