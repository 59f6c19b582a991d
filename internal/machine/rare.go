package machine

import (
	"fmt"
	"math"
	"strings"

	bc "github.com/hwcache/hwcache/internal/bytecode"
)

// executeRare executes an instruction that does not jump and is not worth a place in the hot loop.
func (m *Machine) executeRare(in *instruction) error {
	switch in.op {
	case bc.IsNull:
		in.a.setBool(in.b.isNull())
	case bc.NegInt:
		in.a.setInt(-in.b.int())
	case bc.AbsInt:
		in.a.setInt(max(in.b.int(), -in.b.int()))
	case bc.MinInt:
		in.a.setInt(min(in.b.int(), in.c.int()))
	case bc.MaxInt:
		in.a.setInt(max(in.b.int(), in.c.int()))
	case bc.NegReal:
		in.a.setReal(-in.b.real())
	case bc.AbsReal:
		in.a.setReal(math.Abs(in.b.real()))
	case bc.MinReal:
		in.a.setReal(min(in.b.real(), in.c.real()))
	case bc.MaxReal:
		in.a.setReal(max(in.b.real(), in.c.real()))
	case bc.TimeToReal:
		in.a.setReal(float64(in.b.bits))
	case bc.Sqrt:
		in.a.setReal(math.Sqrt(in.b.real()))
	case bc.Power:
		in.a.setReal(math.Pow(in.b.real(), in.c.real()))
	case bc.Floor:
		return floor(in.a, in.b.real())

	case bc.FieldOrNull, bc.FieldAny:
		return m.nullableField(in)
	case bc.CurrentEvent:
		m.currentEvent(in.a)
	case bc.CurrentTopic:
		m.currentTopic(in.a)
	case bc.ExpectTopic:
		return m.expectTopic(in)

	case bc.LtText:
		in.a.setBool(in.b.text < in.c.text)
	case bc.LeText:
		in.a.setBool(in.b.text <= in.c.text)
	case bc.Contains:
		m.spend(int64(len(in.b.text)))
		in.a.setBool(strings.Contains(in.b.text, in.c.text))
	case bc.StartsWith:
		in.a.setBool(strings.HasPrefix(in.b.text, in.c.text))
	case bc.EndsWith:
		in.a.setBool(strings.HasSuffix(in.b.text, in.c.text))
	case bc.Length:
		in.a.setInt(int64(len(in.b.text)))
	case bc.ToLower:
		return m.toLower(in)
	case bc.Concat:
		return m.join(in, "")
	case bc.Identify:
		return m.join(in, "|")
	case bc.Matches:
		return m.matches(in)
	case bc.InNetwork:
		return m.inNetwork(in)
	case bc.IP4Addr, bc.MatchNetwork:
		return m.address(in)
	case bc.IP4Mask:
		return mask(in.a, in.b.int())

	case bc.Now:
		in.a.bits = uint64(m.host.Now())
	case bc.TimeDelta:
		in.a.bits = timeDelta(in.b.bits, in.c.bits, in.d.bits != 0)
	case bc.ParseTime:
		return m.parseTime(in)
	case bc.PeriodStart, bc.PeriodEnd:
		return m.period(in)
	case bc.Year, bc.Month, bc.Day, bc.Weekday, bc.Hour, bc.Minute, bc.Second:
		in.a.setInt(int64(calendarPart(in.op, in.b.time().UTC().In(m.location))))

	case bc.NewMap:
		m.newMap(in)
	case bc.HasEntry, bc.MapSize:
		return m.askMap(in)
	case bc.Remove:
		return m.remove(in)
	case bc.Frequent:
		return m.frequent(in)
	case bc.NewRowsWindow, bc.NewSecsWindow:
		return m.newWindow(in)
	case bc.WinSize, bc.WinElement:
		return m.askWindow(in)
	case bc.Average, bc.StdDev, bc.WinMax, bc.FitLine:
		return m.statistic(in)
	case bc.Iterate:
		return m.iterate(in)
	case bc.HasNext, bc.Next:
		return m.step(in)

	case bc.HasRow:
		in.a.setBool(in.table.Find(in.c.text) != nil)
	case bc.LookupRow:
		return m.lookupRow(in)
	case bc.RemoveRow:
		m.version++
		in.table.Remove(in.b.text)
	case bc.IterateRows:
		return m.iterateRows(in)
	case bc.MaxRow:
		return m.maxRow(in)

	case bc.Print:
		return m.print(in.a)
	default:
		panic("machine: no code for " + in.op.String())
	}
	return nil
}

func floor(dst *slot, f float64) error {
	if f = math.Floor(f); f >= -1<<63 && f < 1<<63 {
		dst.setInt(int64(f))
		return nil
	}
	return fmt.Errorf("%g does not fit an int", f)
}
