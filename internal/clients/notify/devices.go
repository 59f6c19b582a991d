package notify

import (
	"cmp"
	"context"
	"encoding/hex"
	"net"
	"strings"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

const wholeHousehold = "household"

// A device is the state of one device, or of the whole household, as it is published.
type device struct {
	Who       string `json:"who"`
	Name      string `json:"name"`
	Person    string `json:"person"`
	Down      int64  `json:"down"` // bytes a second
	Up        int64  `json:"up"`
	Today     int64  `json:"today"` // bytes
	Month     int64  `json:"month"`
	Allowed   *int64 `json:"allowed"` // of the allowance that has least left; nil if none applies
	Used      *int64 `json:"used"`
	Left      *int64 `json:"left"`
	Blocked   bool   `json:"blocked"`
	Throttled bool   `json:"throttled"`
}

// mac returns nil for the household, and for a device that is known by something else.
func (d *device) mac() net.HardwareAddr {
	if mac, err := net.ParseMAC(d.Who); err == nil && len(mac) == 6 && mac.String() == d.Who {
		return mac
	}
	return nil
}

// id is unique, stable, and has only the characters that Home Assistant allows in a topic.
func (d *device) id() string {
	switch mac := d.mac(); {
	case mac != nil:
		return hex.EncodeToString(mac)
	case d.Who == wholeHousehold:
		return d.Who
	default:
		return "x" + hex.EncodeToString([]byte(d.Who))
	}
}

// A census finds the devices that a "who" of the household's tables covers.
type census struct {
	household *device
	byMAC     map[string]*device
	covered   map[string][]*device // by who, in lower case
}

// readDevices returns the household, and then each of its devices.
func readDevices(ctx context.Context, client *clients.Client) ([]*device, error) {
	c := census{household: &device{Who: wholeHousehold, Name: "Household"}, byMAC: map[string]*device{}, covered: map[string][]*device{}}
	c.cover(wholeHousehold, c.household)
	for _, step := range []struct {
		query string
		take  func(row []tuple.Value)
	}{
		{"select macaddr, name, person from Devices order by macaddr", c.addDevice},
		{"select ipaddr, macaddr from Addresses", c.addAddress},
		{"select macaddr, sum(down) / 10, sum(up) / 10 from DeviceRates [range 10 seconds] group by macaddr", c.addRates},
		{`select macaddr, period, down + up from History
			where period = 'day' and start = (select max(start) from History where period = 'day')
			or period = 'month' and start = (select max(start) from History where period = 'month')`, c.addUsage},
		{`select who, allowed, used from AllowanceStatus [range 5 seconds]
			where who in (select ipaddr from Allowances) group by who order by who`, c.addAllowance},
		{"select who, action from Restrictions", c.addRestriction},
	} {
		result, err := client.Exec(ctx, step.query)
		if err != nil {
			return nil, err
		}
		for row := range result.Rows.Len() {
			step.take(result.Rows.Values(row, nil))
		}
	}
	return c.covered[wholeHousehold], nil
}

func (c census) cover(who string, d *device) {
	who = strings.ToLower(who)
	c.covered[who] = append(c.covered[who], d)
}

// counting returns what the traffic of a MAC adds to.
func (c census) counting(mac string) []*device {
	if d := c.byMAC[mac]; d != nil {
		return []*device{c.household, d}
	}
	return []*device{c.household}
}

func (c census) addDevice(row []tuple.Value) {
	d := &device{Who: row[0].Text(), Name: cmp.Or(row[1].Text(), row[0].Text()), Person: row[2].Text()}
	if d.Who == wholeHousehold {
		return
	}
	c.byMAC[d.Who] = d
	c.cover(d.Who, d)
	c.cover(wholeHousehold, d)
	if d.Person != "" {
		c.cover("person:"+d.Person, d)
	}
}

func (c census) addAddress(row []tuple.Value) {
	if d := c.byMAC[row[1].Text()]; d != nil {
		c.cover(row[0].Text(), d)
	}
}

func (c census) addRates(row []tuple.Value) {
	for _, d := range c.counting(row[0].Text()) {
		d.Down += row[1].Int()
		d.Up += row[2].Int()
	}
}

func (c census) addUsage(row []tuple.Value) {
	for _, d := range c.counting(row[0].Text()) {
		if row[1].Text() == "day" {
			d.Today += row[2].Int()
		} else {
			d.Month += row[2].Int()
		}
	}
}

func (c census) addAllowance(row []tuple.Value) {
	allowed, used := row[1].Int(), row[2].Int()
	left := max(allowed-used, 0)
	for _, d := range c.covered[strings.ToLower(row[0].Text())] {
		if d.Left == nil || left < *d.Left {
			d.Allowed, d.Used, d.Left = &allowed, &used, &left
		}
	}
}

func (c census) addRestriction(row []tuple.Value) {
	for _, d := range c.covered[strings.ToLower(row[0].Text())] {
		d.Blocked = d.Blocked || row[1].Text() == "block"
		d.Throttled = d.Throttled || row[1].Text() == "throttle"
	}
}
