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
		{"ab", Pos{1, 3}, "f:1:3: m\n  ab\n    ^"},
		{"a\x1bb", Pos{1, 1}, "f:1:1: m\n  a\ufffdb\n  ^"},
		{"a\r\rb\rc", Pos{3, 1}, "f:3:1: m\n  b\n  ^"},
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

func TestErrorInAPartOfAText(t *testing.T) {
	part := Source{Name: "x", Text: "b c\nd e", Start: Pos{Line: 7, Column: 3}}
	for pos, want := range map[Pos]string{
		{7, 5}: "x:7:5: bad\n  b c\n    ^",
		{8, 3}: "x:8:3: bad\n  d e\n    ^",
	} {
		if got := part.Errorf(pos, "bad").Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
