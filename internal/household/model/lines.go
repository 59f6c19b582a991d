package model

import (
	"context"
	"slices"
	"strings"
)

// readLines takes every line to be in use if none has reported lately, or if a tunnel's route has put them all on standby.
func (v *View) readLines(ctx context.Context, m *Model) (err error) {
	nameOf := func(r row) string { return r.text("line") }
	if v.Lines, err = selectRows(ctx, m, nameOf, "select distinct line from LineCounters order by line"); err != nil {
		return err
	}
	inUse := v.Lines
	if len(v.Lines) > 1 {
		inUse, err = selectRows(ctx, m, nameOf, "select line from LineTraffic [range 3 seconds] group by line having not last(standby)")
		if len(inUse) == 0 {
			inUse = v.Lines
		}
	}
	for _, name := range inUse {
		v.linesInUse = append(v.linesInUse, strings.ToLower(linePrefix+name))
	}
	return err
}

// IsLine reports whether a who is a line that has been metered.
func (v *View) IsLine(who string) bool {
	return slices.ContainsFunc(v.Lines, func(name string) bool { return strings.EqualFold(linePrefix+name, who) })
}

func (v *View) isInUse(who string) bool { return slices.Contains(v.linesInUse, strings.ToLower(who)) }

// reachOf returns whom a restriction holds for. A line's holds for the household if no line in use offers more, or lets go sooner.
func (v *View) reachOf(r Restriction) string {
	isNoBetter := func(line string) bool {
		return slices.ContainsFunc(v.Restrictions, func(other Restriction) bool {
			return other.Who == line && (other.Rate < r.Rate || other.Rate == r.Rate && !other.end().Before(r.end()))
		})
	}
	if v.isInUse(r.Who) && all(v.linesInUse, isNoBetter) {
		return WholeHousehold
	}
	return r.Who
}

// restrictionOnOneLine returns a restriction that some of a who's traffic may meet on its way out, or nil.
func (v *View) restrictionOnOneLine(who string) *Restriction {
	i := slices.IndexFunc(v.Restrictions, func(r Restriction) bool { return v.isInUse(r.Who) })
	if i < 0 || !v.holds(WholeHousehold, who) {
		return nil
	}
	return &v.Restrictions[i]
}
