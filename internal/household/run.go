package household

import (
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// lastSaveQuery has a row if the last run was not ended. Counts are whole up to the later of its start and its last
// write to History. A clock that is behind hides when a row was written, so the start of the last hour is asked too.
const lastSaveQuery = `
select max(started, coalesce((select max(max(tstamp), max(start)) from History where period = 'hour'), started)),
    coalesce((select zone from Household), '')
from HouseholdRun`

// BeginRun records that the server runs. If the last run had no [EndRun], it logs and
// raises an alert that says since when counts may be missing. Call it after [Install].
func BeginRun(ctx context.Context, c *cache.Cache) error {
	last, err := c.Exec(ctx, lastSaveQuery)
	if err != nil {
		return err
	}
	if last.Rows.Len() > 0 {
		if err := reportCrash(ctx, c, last.Rows.Tstamp(0, 0), last.Rows.Text(0, 1)); err != nil {
			return err
		}
	}
	_, err = c.Exec(ctx, "insert into HouseholdRun values ('server', now()) on duplicate key update")
	return err
}

// EndRun writes out all counts, and records that none is missing.
func EndRun(ctx context.Context, c *cache.Cache) error {
	if err := Save(ctx, c); err != nil {
		return err
	}
	_, err := c.Exec(ctx, "delete from HouseholdRun")
	return err
}

func reportCrash(ctx context.Context, c *cache.Cache, lastSave tuple.Time, zone string) error {
	location, err := time.LoadLocation(zone)
	if zone == "" || err != nil {
		location = time.Local
	}
	message := fmt.Sprintf("The server did not stop cleanly, or has been restored from a backup. Traffic since %s may be missing from the counts.",
		time.Unix(0, int64(lastSave)).In(location).Format("2006-01-02 15:04:05 MST"))
	c.Logger().Warn(message)
	_, err = c.Exec(ctx, "insert into NewAlerts values ('crash', 'problem', 'household', 'The household', ?) on duplicate key update", tuple.StringValue(message))
	return err
}
