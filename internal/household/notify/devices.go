package notify

import (
	"context"
	"encoding/hex"
	"net"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/model"
)

// A device is what Home Assistant calls one: a device of the household, a person, a line or the whole household. This is its state.
type device struct {
	Who       string     `json:"who"`
	Name      string     `json:"name"`
	Person    string     `json:"person"`
	Down      int64      `json:"down"` // bytes a second
	Up        int64      `json:"up"`
	Today     int64      `json:"today"` // bytes
	Month     int64      `json:"month"`
	Allowed   *int64     `json:"allowed"` // of the allowance of bytes that has least left; nil if none applies
	Used      *int64     `json:"used"`
	Left      *int64     `json:"left"`
	Blocked   bool       `json:"blocked"`
	Throttled bool       `json:"throttled"`
	Kind      model.Kind `json:"kind"`
	TimeLeft  *int64     `json:"time_left"` // seconds of active time; nil if that has no limit
	Denied    bool       `json:"denied"`
	Status    string     `json:"status"` // why it is restricted, and until when

	maker    string
	canTopUp bool // it has an allowance of bytes of its own
}

// id is unique, stable, and has only the characters that Home Assistant allows in a topic.
func (d *device) id() string {
	switch mac, err := net.ParseMAC(d.Who); {
	case d.Kind == model.KindHousehold:
		return d.Who
	case d.Kind == model.KindPerson:
		return "person_" + hex.EncodeToString([]byte(strings.ToLower(d.Name)))
	case d.Kind == model.KindLine:
		return "line_" + hex.EncodeToString([]byte(strings.TrimPrefix(d.Who, model.Line(""))))
	case err == nil && len(mac) == 6 && mac.String() == d.Who:
		return hex.EncodeToString(mac)
	default:
		return "x" + hex.EncodeToString([]byte(d.Who))
	}
}

// readDevices returns the state of the household, and then of each of its devices, people and lines.
func readDevices(ctx context.Context, c *cache.Cache) ([]*device, error) {
	m := model.Local(c)
	view, _, err := m.Allowances(ctx)
	if err != nil {
		return nil, err
	}
	usage, err := m.Usage(ctx)
	if err != nil {
		return nil, err
	}
	all := []*device{stateOf(view, model.KindHousehold, model.WholeHousehold, "Household", usage.Household)}
	for _, d := range view.Devices {
		if d.MAC != model.WholeHousehold { // a row with that key would be taken for the household
			state := stateOf(view, model.KindDevice, d.MAC, d.Label, usage.Devices[d.MAC])
			state.Person, state.maker = d.Person, d.Maker
			all = append(all, state)
		}
	}
	for _, name := range view.People {
		all = append(all, stateOf(view, model.KindPerson, model.Person(name), name, usage.People[name]))
	}
	for _, name := range view.Lines {
		all = append(all, stateOf(view, model.KindLine, model.Line(name), "Line "+name, usage.Lines[name]))
	}
	return all, nil
}

func stateOf(view *model.View, kind model.Kind, who, name string, use model.Use) *device {
	verdict := view.Verdict(who)
	d := &device{
		Who: who, Name: name, Kind: kind, Down: use.Rate.Down, Up: use.Rate.Up, Today: use.Today.Total(), Month: use.Month.Total(),
		Denied: view.AccessOf(who).Denied, Status: verdict.Text,
		Blocked: verdict.Has(model.ActionBlock), Throttled: verdict.Has(model.ActionThrottle),
	}
	for _, a := range view.AllowancesOver(who) {
		d.canTopUp = d.canTopUp || a.Unit == model.UnitBytes && strings.EqualFold(a.Who, who)
		d.limitBy(a)
	}
	return d
}

// limitBy keeps, for each unit, the allowance that has least left.
func (d *device) limitBy(a model.Allowance) {
	if a.Status == nil {
		return
	}
	switch left := max(a.Allowed-a.Used, 0); {
	case a.Unit == model.UnitSeconds && (d.TimeLeft == nil || left < *d.TimeLeft):
		d.TimeLeft = &left
	case a.Unit == model.UnitBytes && (d.Left == nil || left < *d.Left):
		d.Allowed, d.Used, d.Left = &a.Allowed, &a.Used, &left
	}
}
