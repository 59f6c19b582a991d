package machine

import (
	"math"
	"time"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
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
	case bc.Length:
		in.a.setInt(int64(len(in.b.text)))
	case bc.Concat:
		return m.join(in, "")
	case bc.Identify:
		return m.identify(in)

	case bc.Now:
		in.a.bits = uint64(m.host.Now())
	case bc.TimeDelta:
		in.a.bits = timeDelta(in.b.bits, in.c.bits, in.d.bits != 0)

	case bc.NewRecord:
		m.newRecord(in)
	case bc.ExpectRecord:
		return m.expectRecord(in)
	case bc.RecordOfEvent:
		m.recordOfEvent(in)
	case bc.FieldIsNull:
		return fieldIsNull(in)
	case bc.SetFieldNull:
		return setFieldNull(in)
	case bc.EqSequence:
		in.a.setBool(m.equalSequences(in.b, in.c))

	case bc.NewMap:
		m.newMap(in)
	case bc.HasEntry, bc.MapSize:
		return m.queryMap(in)
	case bc.Remove:
		return m.remove(in)
	case bc.Frequent:
		return m.frequent(in)
	case bc.NewRowsWindow, bc.NewSecsWindow:
		return m.newWindow(in)
	case bc.WinSize, bc.WinElement:
		return m.queryWindow(in)
	case bc.Average, bc.StdDev, bc.WinMax, bc.WinMin, bc.WinSum, bc.FitLine:
		return m.statistic(in)
	case bc.Iterate:
		return m.iterate(in)
	case bc.HasNext, bc.Next:
		return m.stepIterator(in)

	case bc.HasRow:
		in.a.setBool(in.table.has(in.c))
	case bc.LookupRow:
		return m.lookupRow(in)
	case bc.RemoveRow:
		in.table.Remove(in.b.text)
	case bc.IterateRows:
		return m.iterateRows(in)
	case bc.MaxRow:
		return m.maxRow(in)
	case bc.CountRows:
		m.countRows(in)

	case bc.Print:
		return m.print(in.list)
	default:
		panic("machine: no code for " + in.op.String())
	}
	return nil
}

// timeDelta wraps as ints do, so that tstampDiff always undoes it.
func timeDelta(t, count uint64, millis bool) uint64 {
	if millis {
		return t + count*uint64(time.Millisecond)
	}
	return t + count*uint64(time.Second)
}
