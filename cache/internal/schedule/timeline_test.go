package schedule

import (
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func TestTimeFollowsTheClock(t *testing.T) {
	var clock time.Time
	line := timeline{clock: func() time.Time { return clock }}
	for _, c := range []struct {
		what        string
		clock, want int64 // seconds
		stepped     bool
	}{
		{"at boot", 5, 5, false},
		{"a step forward", 1000, 1000, false},
		{"a small step back", 996, 1000, false},
		{"half speed", 1000, 1002, false},
		{"caught up", 1004, 1004, false},
		{"full speed", 1010, 1010, false},
		{"the largest step that is absorbed", 980, 1010, false},
		{"one more", 979, 979, true},
	} {
		clock = time.Unix(c.clock, 0)
		if got := line.read(0); got.Now != tuple.Time(c.want*1e9) || (got.Step != Step{}) != c.stepped {
			t.Errorf("%s: got %+v, want %d s", c.what, got, c.want)
		}
	}
}

func TestNoTwoRowsGetOneTime(t *testing.T) {
	line := timeline{clock: func() time.Time { return time.Unix(1, 0) }}
	if first, second := line.read(3), line.read(1); first.Unused != 1e9 || second.Unused != 1e9+3 || second.Now != 1e9+3 {
		t.Errorf("got %+v and %+v", first, second)
	}
}
