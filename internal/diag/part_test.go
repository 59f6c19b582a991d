package diag

import "testing"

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
