package vm

import (
	"fmt"
	"math"
	"strings"

	bc "github.com/hwcache/hwcache/internal/bytecode"
)

// executeRare executes an instruction that does not jump and is not worth a place in the hot loop.
func (m *Machine) executeRare(in *bc.Instruction) error {
	s := m.slots
	switch in.Op {
	case bc.IsNull:
		s[in.A].setBool(s[in.B].isNull())
	case bc.NegInt:
		s[in.A].setInt(-s[in.B].int())
	case bc.AbsInt:
		s[in.A].setInt(max(s[in.B].int(), -s[in.B].int()))
	case bc.MinInt:
		s[in.A].setInt(min(s[in.B].int(), s[in.C].int()))
	case bc.MaxInt:
		s[in.A].setInt(max(s[in.B].int(), s[in.C].int()))
	case bc.NegReal:
		s[in.A].setReal(-s[in.B].real())
	case bc.AbsReal:
		s[in.A].setReal(math.Abs(s[in.B].real()))
	case bc.MinReal:
		s[in.A].setReal(min(s[in.B].real(), s[in.C].real()))
	case bc.MaxReal:
		s[in.A].setReal(max(s[in.B].real(), s[in.C].real()))
	case bc.TimeToReal:
		s[in.A].setReal(float64(s[in.B].bits))
	case bc.Sqrt:
		s[in.A].setReal(math.Sqrt(s[in.B].real()))
	case bc.Power:
		s[in.A].setReal(math.Pow(s[in.B].real(), s[in.C].real()))
	case bc.Floor:
		return floor(&s[in.A], s[in.B].real())

	case bc.FieldOrNull, bc.FieldAny, bc.FieldIsNull:
		return m.nullableField(in)
	case bc.CurrentEvent:
		m.currentEvent(&s[in.A])
	case bc.CurrentTopic:
		m.currentTopic(&s[in.A])
	case bc.ExpectTopic:
		return m.expectTopic(in)

	case bc.LtText:
		s[in.A].setBool(s[in.B].text < s[in.C].text)
	case bc.LeText:
		s[in.A].setBool(s[in.B].text <= s[in.C].text)
	case bc.Contains:
		m.spend(int64(len(s[in.B].text)))
		s[in.A].setBool(strings.Contains(s[in.B].text, s[in.C].text))
	case bc.StartsWith:
		s[in.A].setBool(strings.HasPrefix(s[in.B].text, s[in.C].text))
	case bc.EndsWith:
		s[in.A].setBool(strings.HasSuffix(s[in.B].text, s[in.C].text))
	case bc.Length:
		s[in.A].setInt(int64(len(s[in.B].text)))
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
		return mask(&s[in.A], s[in.B].int())

	case bc.Now:
		s[in.A].bits = uint64(m.host.Now())
	case bc.TimeDelta:
		s[in.A].bits = timeDelta(s[in.B].bits, s[in.C].bits, s[in.D].bits != 0)
	case bc.ParseTime:
		return m.parseTime(in)
	case bc.Year, bc.Month, bc.Day, bc.Weekday, bc.Hour, bc.Minute, bc.Second:
		s[in.A].setInt(int64(calendarPart(in.Op, s[in.B].time().UTC().In(m.location))))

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
		s[in.A].setBool(m.tables[in.B].Find(s[in.C].text) != nil)
	case bc.LookupRow:
		return m.lookupRow(in)
	case bc.RemoveRow:
		m.version++
		m.tables[in.A].Remove(s[in.B].text)
	case bc.IterateRows:
		return m.iterateRows(in)
	case bc.MaxRow:
		return m.maxRow(in)

	case bc.Print:
		return m.print(&s[in.A])
	case bc.Emit:
		return m.emit(in)
	default:
		panic("vm: no code for " + in.Op.String())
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
