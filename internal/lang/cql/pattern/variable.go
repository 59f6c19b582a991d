package pattern

import (
	"slices"

	"github.com/hwcache/hwcache/internal/lang/cql/expr"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// A variable is a [Variable] at work.
type variable struct {
	*Variable
	number   int
	captures []*capture // what a row of the variable adds to
	argsRow  int64      // the row whose arguments its captures have

	// The parts of its condition that AND joins are tested in two steps.
	rowTests  []*rowTest
	matchTest expr.Eval  // the parts that read captures; nil if there are none
	reads     []*capture // what those read
}

// A rowTest is a condition on the row alone. It is the same for all partial matches and all variables, and so is tested once.
type rowTest struct {
	condition *expr.Expr
	eval      expr.Eval
	row       int64 // the last that it was tested on
	holds     bool
}

func (m *matcher) newVariable(number int) variable {
	v := variable{Variable: &m.program.Variables[number], number: number}
	var parts, matchParts []*expr.Expr
	if v.Condition != nil {
		parts = expr.Conjuncts(v.Condition)
	}
	for _, part := range parts {
		reads := expr.Reads(part)
		if slices.ContainsFunc(m.cells.captures, func(k *capture) bool { return reads.Has(k.Slot) }) {
			matchParts = append(matchParts, part)
		} else {
			v.rowTests = append(v.rowTests, m.rowTest(part))
		}
	}
	if len(matchParts) > 0 {
		v.matchTest = m.c.CompileAll(matchParts)
	}
	reads := expr.Reads(matchParts...)
	for _, k := range m.cells.captures {
		if reads.Has(k.Slot) {
			v.reads = append(v.reads, k)
		}
		if k.takes(number) {
			v.captures = append(v.captures, k)
		}
	}
	return v
}

// rowTest returns the test of a condition, which an earlier variable may have already.
func (m *matcher) rowTest(condition *expr.Expr) *rowTest {
	for i := 0; i < len(m.variables) && !condition.Volatile(); i++ {
		for _, test := range m.variables[i].rowTests {
			if expr.Equal(test.condition, condition) {
				return test
			}
		}
	}
	return &rowTest{condition: condition, eval: m.c.Compile(condition)}
}

// test reports whether the row in the frame can stand for a variable, in the partial match that has a cell.
func (m *matcher) test(v *variable, c cell) (_ bool, err error) {
	for _, test := range v.rowTests {
		if test.row != m.row {
			result, err := test.eval()
			if err != nil {
				return false, err
			}
			test.row, test.holds = m.row, result.Bool()
		}
		if !test.holds {
			return false, nil
		}
	}
	if v.matchTest == nil {
		return true, nil
	}
	values := m.cells.of(c)
	for _, k := range v.reads {
		if !k.takes(v.number) {
			m.frame[k.Slot] = values[k.at]
			continue
		}
		// SQL counts the row that is being tested as part of the match.
		if err := expr.Fill(k.args, k.evals); err != nil {
			return false, err
		}
		if m.frame[k.Slot], err = m.cells.trial(c, k, v); err != nil {
			return false, err
		}
	}
	result, err := v.matchTest()
	return result.Bool(), err
}

// evaluateArgs works out what the row in the frame adds to a variable's captures.
func (m *matcher) evaluateArgs(v *variable) error {
	if v.argsRow == m.row {
		return nil
	}
	v.argsRow = m.row
	for _, k := range v.captures {
		if err := expr.Fill(k.args, k.evals); err != nil {
			return err
		}
		if len(k.args) == 0 || k.args[0].Type() != tuple.String {
			continue
		}
		m.uncharged += len(k.args[0].Text()) / bytesPerMove
		if k.states == nil {
			k.args[0] = function.Own(k.args[0])
		}
	}
	return nil
}
