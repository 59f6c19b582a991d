package machine_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/tuple"
)

func TestEvaluatorSelectsAndCalls(t *testing.T) {
	a, pos := bytecode.NewAssembler(diag.Source{Name: "q"}), diag.Pos{Line: 1, Column: 8}
	row, least := a.Variable("row", bytecode.Event), a.Variable("least", bytecode.Any)
	n, skip := a.Variable("n", bytecode.Int), a.Label()
	half := a.Function(bytecode.Function{Name: "half", Call: func(args []tuple.Value) (tuple.Value, error) {
		if args[0].Int()%2 != 0 {
			return tuple.Value{}, errors.New("odd")
		}
		return tuple.IntValue(args[0].Int() / 2), nil
	}})
	entry := a.Entry()
	a.Emit(pos, bytecode.Load, least, 0)
	a.Emit(pos, bytecode.Field, n, row, 0)
	a.EmitJump(pos, bytecode.JumpLtInt, true, skip, n, least)
	a.Emit(pos, bytecode.Call, n, half, n)
	a.Emit(pos, bytecode.Select)
	a.Place(skip)
	a.Emit(pos, bytecode.End)

	e, input := machine.NewEvaluator(a.Finish(), []tuple.Value{tuple.IntValue(2)}, nil), nums(4, 1, 10, 7)
	selected, err := e.Scan(entry, row, input, 0, 3)
	if err != nil || !slices.Equal(selected, []int32{0, 2}) || e.Value(n).Int() != 5 {
		t.Errorf("selected %v and left %v: %v", selected, e.Value(n), err)
	}
	e.Bind(row, input, 3)
	if err := e.Eval(entry); err == nil || !strings.HasPrefix(err.Error(), "q:1:8: odd") || e.Value(n).Int() != 7 {
		t.Errorf("got %v", err)
	}
}
