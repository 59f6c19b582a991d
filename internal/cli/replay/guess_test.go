package replay

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
)

// TestAGuessChangesNothing holds a run that guesses a file's types from its first rows equal to one that reads it through first.
func TestAGuessChangesNothing(t *testing.T) {
	const rows = 10_500 // more than a guess rests on
	const echo = "subscribe t to T; behavior { if (t.n > 10498) send(t.n); }"
	t.Chdir(t.TempDir())
	for name, c := range map[string]struct {
		last, automaton, want string
		options               rowfile.Options
	}{
		"the types hold":       {last: `{"ts":1767707200,"n":20000}`, automaton: echo, want: "20000"},
		"a real":               {last: `{"ts":1767707200,"n":20000.5}`, automaton: echo, want: "20000.5"},
		"a real, or a bad row": {last: `{"ts":1767707200,"n":20000.5}`, automaton: echo, want: "20000.5", options: rowfile.Options{BadRows: os.Stderr}},
		"an earlier time":      {last: `{"ts":1767600000,"n":20000}`, automaton: echo, want: "20000"},
		"malformed text":       {last: `{"ts":`, automaton: echo, want: "t.jsonl:10501"},
		"a column that the automaton needs": {last: `{"ts":1767707200,"n":1,"late":7}`, want: ",7\n",
			automaton: "subscribe t to T; behavior { if (t.late > 0) send(t.late); }"},
		"a column that --time names": {last: `{"ts":1767707200,"n":1,"at":1767707200}`, automaton: echo, want: "the row's time, at",
			options: rowfile.Options{Time: []string{"at"}}},
		"more output than is held": {last: `{"ts":1767707200,"n":0.5}`, want: ",0.5,",
			automaton: "subscribe t to T; behavior { send(t.n, '" + strings.Repeat("x", 9*maxHeldBytes/8/rows) + "'); }"},
	} {
		var file []byte
		for n := range rows {
			file = fmt.Appendf(file, `{"ts":%d,"n":%d}`+"\n", 1767607200+n, n)
		}
		for path, text := range map[string]string{"t.jsonl": string(file) + c.last, "a.gapl": c.automaton} {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		var outputs [2]strings.Builder
		for i := range outputs {
			r, err := Open(t.Context(), []string{"a.gapl", "T=t.jsonl"})
			if err != nil {
				t.Fatal(err)
			}
			out := &outputs[i]
			options := Options{Queries: []string{"select count(*), sum(n) from T"}, Results: out, Format: output.CSV, Messages: out, Rows: c.options}
			if i == 0 {
				_, err = r.attempt(t.Context(), options, false)
			} else {
				err = r.Run(t.Context(), options)
			}
			fmt.Fprintln(out, err)
			r.Close()
		}
		if want, got := outputs[0].String(), outputs[1].String(); got != want || !strings.Contains(got, c.want) {
			t.Errorf("%s: got\n%.500s\nwant this, with %q in it:\n%.500s", name, got, c.want, want)
		}
	}
}
