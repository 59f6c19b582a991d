package exec

import (
	"slices"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/tuple"
)

// A stage is some conditions that are evaluated for each row, or for each word if they read only one column of text.
type stage struct {
	c          *Context
	scan       *plan.Scan
	conditions []*expr.Expr
	columns    []int // that they read
	byWord     bool
	alone      bool // no other condition joins it
	strict     bool // it skips no row that fails

	selection expr.Selection // This and test are compiled when they are first needed.
	extracted *tuple.Batch
	test      expr.Eval
	words     wordMemo // 1 for a word that passes
	passes    []bool
	kept      []int32
}

// stages puts adjacent conditions together, but for those that go by word, and those for which apart, which may be nil, is true.
func (c *Context) stages(scan *plan.Scan, conditions []*expr.Expr, apart func(*expr.Expr) bool) (stages []stage) {
	for _, condition := range conditions {
		columns := columnsIn(scan, expr.Reads(condition))
		byWord := len(columns) == 1 && columns[0].typ == tuple.String && !condition.Volatile() && len(stages) < maxMemos
		if alone := byWord || apart != nil && apart(condition); len(stages) == 0 || alone || stages[len(stages)-1].alone {
			stages = append(stages, stage{c: c, scan: scan, byWord: byWord, alone: alone})
		}
		s := &stages[len(stages)-1]
		s.conditions = append(s.conditions, condition)
		for _, column := range columns {
			if !slices.Contains(s.columns, column.number) {
				s.columns = append(s.columns, column.number)
			}
		}
	}
	return stages
}

// keepKnown does the stage's work on a mask if every word of the chunk has been evaluated before, and reports whether it has.
func (s *stage) keepKnown(chunk *columnar.Chunk, mask columnar.Mask) bool {
	if !s.byWord || chunk.Batch() != nil || !s.words.load(chunk, s.columns[0]) {
		return false
	}
	s.passes = resized(s.passes, chunk.Words(s.columns[0]))
	for word := range s.passes {
		s.passes[word] = s.words.byWord[word]-1 == 1
	}
	chunk.KeepWords(s.columns[0], s.passes, mask)
	return true
}

// keep returns the selected rows that pass, up to the first that fails.
func (s *stage) keep(chunk *columnar.Chunk, selected []int32) (_ []int32, err error) {
	switch rows := chunk.Batch(); {
	case rows != nil:
		err = s.keepInPlace(rows, selected)
	case s.byWord:
		err = s.keepByWord(chunk, selected)
	default:
		err = s.keepExtracted(chunk, selected)
	}
	return s.kept, err
}

// keepInPlace takes each run of adjacent rows at once.
func (s *stage) keepInPlace(rows *tuple.Batch, selected []int32) (err error) {
	s.kept = s.kept[:0]
	for first, end := 0, 0; first < len(selected) && err == nil; first = end {
		for end++; end < len(selected) && selected[end] == selected[end-1]+1; {
			end++
		}
		err = s.addPassing(rows, int(selected[first]), int(selected[end-1])+1)
	}
	return err
}

func (s *stage) keepExtracted(chunk *columnar.Chunk, selected []int32) error {
	if s.extracted == nil {
		s.extracted = tuple.NewBatch(s.scan.Table.Schema)
	}
	s.extracted.Reset()
	chunk.Extract(selected, s.columns, s.extracted)
	s.kept = s.kept[:0]
	err := s.addPassing(s.extracted, 0, len(selected))
	for i, k := range s.kept {
		s.kept[i] = selected[k]
	}
	return err
}

// addPassing appends to kept the rows in [from, to) that pass.
func (s *stage) addPassing(rows *tuple.Batch, from, to int) (err error) {
	if s.selection == nil {
		s.selection = s.c.CompileSelection(s.conditions, s.scan.Slot)
	}
	before := len(s.kept)
	if s.kept, err = s.selection(s.kept, rows, from, to); err == nil || s.strict || !expr.IsFailure(err) {
		return err
	}
	// Take the rows one at a time, so as to lose only those that fail.
	s.kept = s.kept[:before]
	for row := from; row < to; row++ {
		s.kept, err = s.selection(s.kept, rows, row, row+1)
		if err := s.c.Skip(err); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) keepByWord(chunk *columnar.Chunk, selected []int32) error {
	if s.test == nil {
		s.test = s.c.CompileAll(s.conditions)
	}
	column, verdicts := s.columns[0], resized(s.kept, len(selected))
	word := &s.c.Frame[s.scan.Slot+1+column]
	done, err := s.words.recall(chunk, column, selected, verdicts, func(k int) (int32, error) {
		*word = chunk.Value(int(selected[k]), column)
		holds, err := s.test()
		if err != nil {
			return 0, s.c.Skip(err)
		}
		return int32(holds.Bits()), nil
	})
	n := 0
	for k, verdict := range verdicts[:done] {
		verdicts[n] = selected[k] // written either way, so that the loop has no branch to mispredict
		n += int(verdict)
	}
	s.kept = verdicts[:n]
	return err
}
