package builtin

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"testing"
)

func TestRegexpLimits(t *testing.T) {
	largest := strings.Repeat("(?:ab){500}", 50)
	for _, test := range []struct{ expression, refusal string }{
		{strings.Repeat("a", 16<<10), ""},
		{strings.Repeat("a", 16<<10+1), "16385 bytes, and the limit is 16384"},
		{"(?si)" + strings.Repeat("[a-ᄀ]", 50), ""},
		{"(?si)" + strings.Repeat("[a-ᄀ]", 50) + `[a-\x{1e942}]`, "51 wide ranges of characters, and the limit is 50"},
		{"(?:i)" + strings.Repeat("[a-ᄀ]", 51), ""},
		{largest, ""},
		{largest + "c", "50001 steps, and the limit is 50000"},
	} {
		if err := CheckRegexp(test.expression); (err == nil) != (test.refusal == "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("%.30s: got %v, want %q", test.expression, err, test.refusal)
		}
	}
	r, err := CompileRegexp("(?:ab){512}")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.Repeat("a", 1<<20)
	if err := r.Admit(text); err != nil {
		t.Error(err)
	}
	if err := r.Admit(text + "a"); !strings.Contains(fmt.Sprint(err), "1048577 bytes, and the limit for a pattern of 1024 steps is 1048576") {
		t.Errorf("got %v", err)
	}
}

func TestStepsFollowWhatGoCompiles(t *testing.T) {
	for _, expression := range []string{"(.{30}){30}", "(a|bc|def){0,200}", `(\d+\.){3,90}`, "((a*)?b){100,}", "[a-z]{500}"} {
		tree, err := syntax.Parse(expression, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		program, err := syntax.Compile(tree.Simplify())
		if steps := int(countSteps(tree)); err != nil || len(program.Inst) > 2*steps || len(program.Inst) < steps/2 {
			t.Errorf("%s: %d steps for %d instructions, %v", expression, steps, len(program.Inst), err)
		}
	}
}
