package strindex

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

func TestFindCodedAgreesWithFind(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var x Index
	recalled := 0
	const steps = 200_000
	for step := range steps {
		i := random.IntN(300)
		key, code := fmt.Sprint(i), tuple.Code(2+i+1000*random.IntN(2)) // A text may have several codes.
		switch n := random.IntN(5000); {
		case n < 3:
			x.Add(key)
		case n < 5:
			x.Remove(key)
		case n < 500:
			code = tuple.Code(n % 2)
		case step%50_000 == 0:
			x.Reset()
		}
		if _, known := x.Recall(code); known {
			recalled++
		}
		if got, want := x.FindCoded(code, key), x.Find(key); got != want {
			t.Fatalf("step %d: %q has the number %d, want %d", step, key, got, want)
		}
	}
	if recalled < steps/3 || x.MemoBytes() > 64<<10 {
		t.Errorf("%d of %d answers came from a memo of %d bytes", recalled, steps, x.MemoBytes())
	}
}

func TestAStampThatWrapsRevivesNoAnswer(t *testing.T) {
	var x Index
	x.GrowMemo()
	x.Learn(2, "a")
	x.Memo.Stamps[absent] = math.MaxUint32
	x.Add("a")
	if got := x.FindCoded(2, "a"); got != 0 {
		t.Errorf("the key has the number %d", got)
	}
}

func TestAMemoIsBounded(t *testing.T) {
	var x Index
	for code := range tuple.Code(1 << 20) {
		x.FindCoded(code, "a")
	}
	if x.MemoBytes() != 128<<10 {
		t.Errorf("the memo takes %d bytes", x.MemoBytes())
	}
}
