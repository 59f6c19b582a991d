package diag

import (
	"strings"
	"testing"
)

func TestErrorPointsAtItsColumn(t *testing.T) {
	long := strings.Repeat("a", 500) + "X" + strings.Repeat("b", 500)
	for _, c := range []struct {
		text string
		pos  Pos
		want string
	}{
		{"one\r\n\té = x;\r\n", Pos{2, 6}, "f:2:6: m\n  \té = x;\n  \t    ^"},
		{"\ufeffab", Pos{1, 3}, "f:1:3: m\n  ab\n    ^"},
		{"a\x1bb", Pos{1, 1}, "f:1:1: m\n  a\ufffdb\n  ^"},
		{"a\n", Pos{2, 1}, "f:2:1: m"},
		{long, Pos{1, 501}, "f:1:501: m\n  " + long[420:580] + "\n  " + strings.Repeat(" ", 80) + "^"},
	} {
		if got := (Source{Name: "f", Text: c.text}).Errorf(c.pos, "m").Error(); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

func TestSuggest(t *testing.T) {
	names := []string{"Flows", "Links", "nbytes", "npkts", "x"}
	for name, want := range map[string]string{"flow": "Flows", "nbtyes": "nbytes", "X": "x", "y": "", "Leases": ""} {
		if want != "" {
			want = "; did you mean " + want + "?"
		}
		if got := Suggest(name, names); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", name, got, want)
		}
	}
}
