package portal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/model"
)

// A page is what one visitor is told, in words. render.go lays it out.
type page struct {
	device   string
	tone     string // good, warn or bad
	headline string
	until    string
	reasons  []string

	isNotice     bool // it has only the above
	today, month string
	meters       []meter
	schedules    []fact
	zone         string

	reply     string // to its latest request
	waiting   bool
	nextAsk   string
	formToken string // empty if it may not ask
}

type fact struct{ name, value string }

// A meter shows one allowance.
type meter struct {
	name, left, detail, tone string
	percent                  int
}

func notice(headline, advice string) page {
	return page{tone: "warn", headline: headline, reasons: []string{advice}, isNotice: true}
}

func (s *snapshot) pageFor(d *model.Device, formToken string) page {
	use := s.usage.Devices[d.MAC]
	p := page{device: d.Label, today: units.FormatSize(use.Today.Total()), month: units.FormatSize(use.Month.Total()), zone: s.usage.Zone}
	if d.Person != "" {
		p.device += " · " + d.Person
	}
	s.addVerdict(&p, d.Verdict)
	for _, a := range s.view.AllowancesOver(d.MAC) {
		if a.IsPersonal() && a.Status != nil && a.State != "invalid" {
			p.meters = append(p.meters, s.meterOf(a))
		}
	}
	for _, schedule := range s.view.SchedulesOver(d.MAC) {
		if !schedule.Starts.IsZero() {
			p.schedules = append(p.schedules, s.factOf(schedule))
		}
	}
	s.addRequest(&p, d, formToken)
	return p
}

func (s *snapshot) addVerdict(p *page, verdict model.Verdict) {
	switch {
	case verdict.State == model.StateFree || !s.enforcing:
		p.tone, p.headline = "good", "You are online"
	case verdict.State == model.StateThrottled:
		p.tone, p.headline = "warn", "Slowed to "+units.FormatRate(verdict.Rate)
	default:
		p.tone, p.headline = "bad", "No Internet for now"
	}
	if p.tone != "good" && !verdict.Until.IsZero() {
		p.until = s.until(verdict.Until)
	}
	for _, r := range verdict.Restrictions {
		p.reasons = append(p.reasons, reasonOf(r))
	}
}

func reasonOf(r model.Restriction) string {
	switch r.Reason {
	case "schedule":
		return "The schedule “" + r.Text + "” is on."
	case "denied":
		return "It has been turned off for this device."
	default:
		return capitalised(r.Text) + "."
	}
}

func capitalised(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func (s *snapshot) meterOf(a model.Allowance) meter {
	what := map[string]string{model.UnitBytes: "Data", model.UnitSeconds: "Time"}[a.Unit]
	period := map[string]string{"day": "today", "week": "this week", "month": "this month"}[a.Period]
	m := meter{
		name: what + " " + period, left: a.Format(max(a.Allowed-a.Used, 0)) + " left", tone: "good", percent: 100,
		detail: a.Format(a.Used) + " of " + a.Format(a.Allowed),
	}
	if a.Kind == model.KindPerson && len(a.Devices) > 1 {
		m.detail += ", on all your devices"
	}
	if a.Allowed > 0 {
		m.percent = int(min(100*float64(a.Used)/float64(a.Allowed), 100))
		m.detail += ". Resets " + s.when(a.Resets)
	}
	switch a.State {
	case "paused":
		m.left = "Not counting"
	case "exceeded":
		m.left, m.tone = "Used up", "bad"
	case "warning":
		m.tone = "warn"
	}
	m.detail += "."
	return m
}

func (s *snapshot) factOf(schedule model.Schedule) fact {
	effect := map[string]string{
		model.ActionBlock: "No Internet", model.ActionThrottle: "Slowed to " + units.FormatRate(schedule.Rate), model.ActionFree: "Nothing counts",
	}[schedule.Action]
	days := "every day"
	if len(schedule.Days) < len(model.Weekdays()) {
		names := make([]string, len(schedule.Days))
		for i, day := range schedule.Days {
			names[i] = capitalised(day)
		}
		days = strings.Join(names, ", ")
	}
	text := fmt.Sprintf("%s from %s to %s, %s.", effect, schedule.From, schedule.To, days)
	if schedule.Paused {
		text += " Lifted " + s.until(schedule.PausedUntil) + "."
	}
	return fact{capitalised(schedule.Name), text}
}

func (s *snapshot) addRequest(p *page, d *model.Device, formToken string) {
	if i := slices.IndexFunc(s.requests, func(r model.Request) bool { return r.MAC == d.MAC }); i >= 0 {
		r := s.requests[i]
		p.waiting = r.State == model.RequestWaiting
		p.reply = "You asked " + s.when(r.Asked) + map[string]string{
			model.RequestWaiting:  ". There is no answer yet.",
			model.RequestGranted:  ", and were given " + r.Answer + ".",
			model.RequestDeclined: ", and the answer was no.",
		}[r.State]
	}
	switch next := s.view.NextAsk(s.requests, d.MAC); {
	case len(s.view.Needs(d)) == 0:
	case next.IsZero():
		p.formToken = formToken
	default:
		p.nextAsk = "You can ask again " + s.when(next.Add(time.Minute-1)) + "." // rounded up
	}
}

func (s *snapshot) until(t time.Time) string {
	if t.IsZero() {
		return "until further notice"
	}
	return "until " + strings.TrimPrefix(s.when(t), "at ")
}

// when words a time, as in "tomorrow at 07:00".
func (s *snapshot) when(t time.Time) string {
	t, now := t.In(s.view.Zone), s.view.Now.In(s.view.Zone)
	clock := t.Format("15:04")
	switch date := t.Format(time.DateOnly); {
	case date == now.Format(time.DateOnly):
		return "at " + clock
	case date == now.AddDate(0, 0, 1).Format(time.DateOnly) && clock == "00:00":
		return "at midnight"
	case date == now.AddDate(0, 0, 1).Format(time.DateOnly):
		return "tomorrow at " + clock
	case clock == "00:00":
		return t.Format("Monday 2 January")
	default:
		return t.Format("Mon 2 Jan") + " at " + clock
	}
}
