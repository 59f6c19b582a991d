package builtin

import (
	"testing"

	bc "github.com/hwcache/hwcache/internal/lang/bytecode"
)

// A Call cannot tell an int from a real, and the machine needs one kind of slot for the result.
func TestFunctionsHaveKindsThatACallCanCarry(t *testing.T) {
	for name, b := range Table {
		if b.Run == nil {
			continue
		}
		if b.Op != bc.End {
			t.Errorf("%s has both a function and an instruction", name)
		}
		if b.Gives.Kind() == bc.Any || b.Gives&^(bc.Basic|aSequence) != 0 {
			t.Errorf("%s must give one basic type or a sequence, not %q", name, b.Gives)
		}
		for _, kinds := range append([]bc.KindSet{b.Rest}, b.Takes...) {
			if kinds&bc.Scalars != 0 && kinds.Kind() == bc.Any && kinds != aKey {
				t.Errorf("%s takes %v, which its function cannot tell apart", name, kinds)
			}
		}
	}
}
