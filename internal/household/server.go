package household

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// RecordServer writes down what clients cannot find out by themselves: the name of the server's time zone.
// A server that records no browsing also stops keeping totals by site, which deletes them.
func RecordServer(ctx context.Context, c *cache.Cache, noBrowsing bool) error {
	zone := tuple.StringValue(localZoneName())
	if _, err := c.Exec(ctx, "update Household set server_zone = ? where server_zone <> ?", zone, zone); err != nil || !noBrowsing {
		return err
	}
	switched, err := c.Exec(ctx, "update Household set keep_sites = false where keep_sites")
	if err != nil || switched.Changed == 0 {
		return err
	}
	c.Logger().Warn("--no-browsing has turned off the daily totals by site, and deleted them")
	if err := Save(ctx, c); err != nil {
		return err
	}
	return c.Scrub(ctx)
}

// localZoneName returns "" if the zone is a file that does not say what it is a copy of.
func localZoneName() string {
	path := time.Local.String()
	if path == "Local" {
		path, _ = os.Readlink("/etc/localtime")
	}
	if _, name, ok := strings.Cut(path, "zoneinfo/"); ok {
		return name
	}
	if strings.HasPrefix(path, "/") {
		return ""
	}
	return path
}
