package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/data/units"
)

// What happens once an allowance is used up, or during a schedule.
const (
	ActionWarn     = "warn"
	ActionThrottle = "throttle"
	ActionBlock    = "block"
	ActionFree     = "free"
)

// What an allowance counts.
const (
	UnitBytes   = "bytes"
	UnitSeconds = "seconds" // of active time
)

// Actions lists what an allowance can do once it is used up.
func Actions() []string { return []string{ActionWarn, ActionThrottle, ActionBlock} }

// Periods lists how often an allowance can start afresh.
func Periods() []string { return []string{"day", "week", "month"} }

// An Allowance is so many bytes, or seconds of active time, for each period, and how much of that has been used.
type Allowance struct {
	ID      string   `json:"id"` // its key in Allowances
	Version string   `json:"version"`
	Who     string   `json:"who"`
	Kind    Kind     `json:"kind"`
	Label   string   `json:"label"`
	Devices []string `json:"devices"` // the MACs that it covers

	Unit      string `json:"unit"` // of Bytes, Extra and the counts in Status
	Bytes     int64  `json:"bytes"`
	Extra     int64  `json:"extra"` // top-ups, until the next reset
	Period    string `json:"period"`
	Action    string `json:"action"`
	Rate      int64  `json:"rate"`      // of a throttle, in bytes a second
	Inherited bool   `json:"inherited"` // it is a device's copy of the default
	Pause

	// Only [Model.Allowances] sets these.
	*Status             // nil for the default, and for up to a second after an allowance is inserted by CQL
	Outlook     Outlook `json:"outlook"`
	OutlookText string  `json:"outlook_text"`

	periodEnd time.Time
	isUnread  bool // household_allowances has not taken its opening count, so it is a version that knows one allowance for each who
}

// A Status is an allowance's latest row in AllowanceStatus.
type Status struct {
	Name     string    `json:"-"`     // as alerts call it
	State    string    `json:"state"` // ok, warning, exceeded, paused or invalid
	Used     int64     `json:"used"`
	Allowed  int64     `json:"allowed"`
	Forecast int64     `json:"forecast"`
	Resets   time.Time `json:"resets,omitzero"`
	RunsOut  time.Time `json:"runs_out,omitzero"` // zero if it will last, or is used up already
}

// Format returns an amount in the allowance's unit, as people read it.
func (a *Allowance) Format(amount int64) string {
	if a.Unit == UnitSeconds {
		return units.FormatSeconds(amount)
	}
	return units.FormatSize(amount)
}

// Title tells the allowance from the others, as in "Alice's allowance for the day".
func (a *Allowance) Title() string {
	what := "allowance"
	if a.Unit == UnitSeconds {
		what = "time"
	}
	return fmt.Sprintf("%s %s for the %s", possessive(a.Label), what, a.Period)
}

func (v *View) readAllowances(ctx context.Context, m *Model) (err error) {
	v.Allowances, err = selectRows(ctx, m, v.allowanceOf, `
		select a.ipaddr as id, owner, unit, a.bytes as bytes, extra, period, action, rate, inherited, paused, resets,
		    iif(owner <> '' and a.ipaddr in (select id from OpeningCounts), 1, 0) as unread
		from Allowances a left join BWUsage u on u.ipaddr = a.ipaddr`)
	smallsort.Sort(v.Allowances, func(a, b Allowance) int {
		return cmp.Or(strings.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label)), strings.Compare(a.Who, b.Who),
			slices.Index(Periods(), a.Period)-slices.Index(Periods(), b.Period), strings.Compare(a.Unit, b.Unit), strings.Compare(a.ID, b.ID))
	})
	return err
}

func (v *View) allowanceOf(r row) Allowance {
	who := cmp.Or(r.text("owner"), r.text("id"))
	a := Allowance{
		ID: r.text("id"), Who: who, Kind: KindOf(who), Label: v.Label(who), Devices: macsOf(v.Members(who)),
		Unit: r.text("unit"), Bytes: r.integer("bytes"), Extra: r.integer("extra"), Period: r.text("period"), Action: r.text("action"), Rate: r.integer("rate"),
		Inherited: r.value("inherited").Bool(), Pause: v.pauseUntil(r.time("paused")),
		isUnread: r.integer("unread") == 1, periodEnd: r.time("resets"),
	}
	a.Version = versionOf(a.ID, a.Unit, a.Bytes, a.Extra, a.Period, a.Action, a.Rate, a.Pause)
	return a
}

// Allowances returns every allowance with what it has used, by label, and the view that they are in.
func (m *Model) Allowances(ctx context.Context) (*View, []Allowance, error) {
	v, err := m.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	statuses := map[string]*Status{}
	_, err = selectRows(ctx, m, func(r row) *Status {
		statuses[r.text("who")] = &Status{
			Name: r.text("name"), State: r.text("state"), Used: r.integer("used"), Allowed: r.integer("allowed"),
			Forecast: r.integer("forecast"), Resets: r.time("resets"), RunsOut: r.time("runs_out"),
		}
		return nil
	}, "select who, name, state, used, allowed, forecast, resets, runs_out from AllowanceStatus [range 10 seconds] group by who")
	for i := range v.Allowances {
		a := &v.Allowances[i]
		a.Status = statuses[a.ID]
		a.Outlook, a.OutlookText = v.outlookOf(a)
	}
	return v, v.Allowances, err
}

// AllowancesOver returns the allowances that a device or a person is held to.
func (v *View) AllowancesOver(who string) []Allowance {
	return slices.DeleteFunc(append([]Allowance{}, v.Allowances...), func(a Allowance) bool { return !v.holds(a.Who, who) })
}

// An Outlook is what will become of an allowance in this period.
type Outlook string

// The outlooks.
const (
	OutlookLasts     Outlook = "lasts"
	OutlookRunsOut   Outlook = "runs_out"
	OutlookUsedUp    Outlook = "used_up"
	OutlookPaused    Outlook = "paused"
	OutlookFree      Outlook = "free"    // these are its free hours
	OutlookBlocked   Outlook = "blocked" // by something else
	OutlookNoDevices Outlook = "no_devices"
	OutlookInvalid   Outlook = "invalid"
	OutlookDefault   Outlook = "default"
)

func (v *View) outlookOf(a *Allowance) (Outlook, string) {
	status, verdict := cmp.Or(a.Status, &Status{}), v.Verdict(a.Who)
	free := v.freeHours(a)
	switch {
	case a.Kind == KindDefault:
		return OutlookDefault, "copied to each new device"
	case status.State == "invalid":
		return OutlookInvalid, "ignored: unknown period, action or unit"
	case a.isUnread:
		return OutlookInvalid, "ignored: the saved household_allowances is too old for it"
	case a.Paused:
		return OutlookPaused, "paused" + v.Until(a.PausedUntil)
	case free != nil && free.Active:
		return OutlookFree, "free hours" + v.Until(free.Ends)
	case status.State == "exceeded":
		return OutlookUsedUp, "used up"
	case a.Kind == KindLine && !v.IsLine(a.Who):
		return OutlookNoDevices, "no such line has been seen"
	case len(a.Devices) == 0 && a.Kind != KindHousehold && a.Kind != KindLine:
		return OutlookNoDevices, "covers no device"
	case verdict.State == StateBlocked:
		return OutlookBlocked, "blocked" + v.Until(verdict.Until) + ": " + verdict.Restrictions[0].Text
	case !status.RunsOut.IsZero():
		return OutlookRunsOut, "runs out " + v.FormatTime(status.RunsOut)
	case status.Forecast > 0:
		return OutlookLasts, "will last: on course for " + a.Format(status.Forecast)
	default:
		return OutlookLasts, "will last"
	}
}
