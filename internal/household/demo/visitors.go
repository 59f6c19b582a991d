package demo

import (
	"context"
	"net/netip"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// quietDevices send no traffic. They are there to be recognised: two by their makers, and a phone that has come back with a new MAC.
const quietDevices = `
insert into Devices (macaddr, name, person, hostname, mdns_name, first_seen, last_seen, is_new) values
    ('00:80:77:00:00:31', 'Printer', '', '', 'BRN008077000031', now() - interval '90 days', now() - interval '5 hours', false),
    ('b8:27:eb:00:00:32', 'weather-station', '', '', 'weather-station', now() - interval '2 days', now() - interval '1 hour', true),
    ('6a:00:00:00:00:33', 'Work phone', 'Parents', 'iPhone', 'Work-iPhone', now() - interval '90 days', now() - interval '26 hours', false),
    ('d6:00:00:00:00:34', 'Work-iPhone', '', 'iPhone', 'Work-iPhone', now() - interval '25 hours', now() - interval '3 hours', true)`

// addThingsToAttendTo gives the parent devices to recognise, and a request to answer.
func addThingsToAttendTo(ctx context.Context, c *cache.Cache) error {
	if _, err := c.Exec(ctx, quietDevices); err != nil {
		return err
	}
	// The tablet's page must open at once, before its first frame has been played.
	if _, err := c.Exec(ctx, "insert into Neighbours values (?, ?)", tuple.StringValue(macOf(simulated("attic-tablet"))), tuple.StringValue(visitor().String())); err != nil {
		return err
	}
	return model.Local(c).AskForMore(ctx, macOf(simulated("games-console")), "There is a big update tonight")
}

// visitor is the device whose own page the demo shows.
func visitor() netip.Addr { return simulated("attic-tablet").IPv4 }

func simulated(hostname string) (found simulation.Device) {
	for _, d := range simulation.Devices() {
		if d.Name == hostname {
			found = d
		}
	}
	return found
}
