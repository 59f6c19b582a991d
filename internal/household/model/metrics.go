package model

import (
	"context"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// Metrics returns the household's metrics. If its tables cannot be read, only household_up is there, and is 0.
func (m *Model) Metrics(ctx context.Context) []wire.Metric {
	up := wire.Metric{Name: "household_up", Help: "1 if the household's metrics could be read.", Samples: []wire.Sample{{}}}
	v, _, err := m.Allowances(ctx)
	if err != nil {
		return []wire.Metric{up}
	}
	usage, err := m.Usage(ctx)
	if err != nil {
		return []wire.Metric{up}
	}
	up.Samples[0].Value = 1
	g := gauges{list: []wire.Metric{up}}
	g.addUse("household", nil, usage.Household)
	g.addUse("unaccounted", nil, usage.Unaccounted)
	for _, line := range v.Lines {
		g.addUse("line", []label{{"line", line}}, usage.Lines[line])
	}
	for _, d := range v.Devices {
		labels := []label{{"macaddr", d.MAC}, {"name", d.Label}, {"person", d.Person}}
		g.addUse("device", labels, usage.Devices[d.MAC])
		g.addVerdict("device", labels, d.Verdict)
	}
	for _, name := range v.People {
		labels := []label{{"person", name}}
		g.addUse("person", labels, usage.People[name])
		g.addVerdict("person", labels, v.Verdict(Person(name)))
	}
	for _, a := range v.Allowances {
		if a.Status != nil && a.State != "invalid" {
			g.addAllowance(a)
		}
	}
	return g.list
}

type label struct{ name, value string }

// gauges gathers samples into their families.
type gauges struct {
	list    []wire.Metric
	indexes map[string]int
}

func (g *gauges) add(name, help string, value int64, labels ...label) {
	var names, values []string
	for _, l := range labels {
		names, values = append(names, l.name), append(values, l.value)
	}
	if g.indexes == nil {
		g.indexes = map[string]int{}
	}
	i, ok := g.indexes[name]
	if !ok {
		i, g.indexes[name] = len(g.list), len(g.list)
		g.list = append(g.list, wire.Metric{Name: name, Help: help, Labels: names})
	}
	g.list[i].Samples = append(g.list[i].Samples, wire.Sample{Labels: values, Value: float64(value)})
}

func (g *gauges) addUse(kind string, labels []label, use Use) {
	both := func(name, help string, volume Volume) {
		g.add(kind+name, help, volume.Down, append([]label{{"direction", "down"}}, labels...)...)
		g.add(kind+name, help, volume.Up, append([]label{{"direction", "up"}}, labels...)...)
	}
	both("_today_bytes", "Used in the household's present day.", use.Today)
	both("_month_bytes", "Used in the household's present month.", use.Month)
	both("_rate_bytes_per_second", "The mean rate of the last 10 seconds.", use.Rate)
}

func (g *gauges) addVerdict(kind string, labels []label, verdict Verdict) {
	g.add(kind+"_blocked", "1 if it is blocked.", oneIf(verdict.State == StateBlocked), labels...)
	g.add(kind+"_throttled", "1 if it is throttled, and not blocked.", oneIf(verdict.State == StateThrottled), labels...)
}

func (g *gauges) addAllowance(a Allowance) {
	labels := []label{{"id", a.ID}, {"who", a.Who}, {"name", a.Label}, {"period", a.Period}}
	g.add("allowance_used_"+a.Unit, "Used in the present period.", a.Used, labels...)
	g.add("allowance_allowed_"+a.Unit, "Allowed in the present period, with top-ups.", a.Allowed, labels...)
	g.add("allowance_exceeded", "1 if it is used up.", oneIf(a.State == "exceeded"), labels...)
	g.add("allowance_paused", "1 if it is paused.", oneIf(a.Paused), labels...)
	g.add("allowance_reset_time_seconds", "When it next resets, since 1970.", a.Resets.Unix(), labels...)
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
