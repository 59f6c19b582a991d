package shell

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func collect(t *testing.T, input string) (all []segment) {
	t.Helper()
	for p, err := range segments(strings.NewReader(input)) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, p)
	}
	return all
}

func TestSegments(t *testing.T) {
	for input, want := range map[string][]segment{
		"":                                        nil,
		"# only\n\n-- comments;":                  nil,
		"select 1":                                {{"select 1", 1}},
		"\r\nselect\r\n1; -- a\r\nselect 2":       {{"select\r\n1; -- a\r\n", 2}, {"select 2", 4}},
		"-- a\rselect 1;\rselect 2\r":             {{"select 1;\r", 2}, {"select 2\r", 3}},
		"\xff\xfea\x00;\x00":                      {{"a;", 1}},
		"select '--', \"#\";\nselect 2":           {{"select '--', \"#\";\n", 1}, {"select 2", 2}},
		"select 1 // not the end;\n+ 1":           {{"select 1 // not the end;\n+ 1", 1}},
		"select /* ;\ninsert */ 1;":               {{"select /* ;\ninsert */ 1;", 1}},
		"insert a\n INSERT b\ninserted":           {{"insert a\n", 1}, {" INSERT b\ninserted", 2}},
		"insert on duplicate key\nupdate\nupdate": {{"insert on duplicate key\nupdate\n", 1}, {"update", 3}},
		"select 'a;\ninsert';\nselect \"b;\nx":    {{"select 'a;\ninsert';\n", 1}, {"select \"b;\n", 3}, {"x", 4}},
		"explain\ncreate stream\ncreate":          {{"explain\ncreate stream\n", 1}, {"create", 3}},
	} {
		if got := collect(t, input); !slices.Equal(got, want) {
			t.Errorf("%q: got %#v, want %#v", input, got, want)
		}
	}
}

func TestSegmentComesBeforeInputEnds(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	go fmt.Fprintln(w, "select 1;")
	for p, err := range segments(r) {
		if p.Text != "select 1;\n" || err != nil {
			t.Errorf("got %q, %v", p.Text, err)
		}
		break
	}
}

func TestSegmentLimit(t *testing.T) {
	const limit = 16 << 20
	for _, line := range []string{"#x", "#" + strings.Repeat("x", 1<<16) + "\n"} {
		text := "x " + strings.Repeat(line, limit/len(line)+1)
		for size, want := range map[int]string{limit: "<nil>", limit + 1: "line 2: more than 16777216 bytes without the end of a statement"} {
			var last error
			for _, last = range segments(strings.NewReader("\n" + text[:size])) {
			}
			if fmt.Sprint(last) != want {
				t.Errorf("%d bytes gave %v", size, last)
			}
		}
	}
}

// FuzzSegments checks that each segment's text appears in the input at the line that it reports.
func FuzzSegments(f *testing.F) {
	f.Add("select ';' /* a\n*/; # b\n\ninsert `x\ncreate y")
	f.Add("a;\r\n\rb\r")
	line := regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)
	f.Fuzz(func(t *testing.T, input string) {
		input = strings.TrimLeft(strings.ToValidUTF8(input, "?"), "\ufeff")
		lines, next := line.FindAllString(input, -1), 1
		for _, p := range collect(t, input) {
			if p.Line < next || !strings.HasPrefix(strings.Join(lines[p.Line-1:], ""), p.Text) {
				t.Fatalf("%#v is not in the input", p)
			}
			next = p.Line + len(line.FindAllString(p.Text, -1))
		}
	})
}

func TestComplete(t *testing.T) {
	columns := map[string][]string{"Flows": {"saddr", "sport", "nbytes"}, "Leases": {"macaddr", "hostname"}, "Links": {"nbytes"}}
	names := catalog{[]string{"Flows", "Leases", "Links"}, func(table string) []string { return columns[table] }}
	for line, want := range map[string]string{
		"se|":                            "select",
		"SE|":                            "SELECT",
		"show tables; d|":                "delete drop",
		"select * from l|":               "Leases Links",
		"select * from |":                "Flows Leases Links",
		"select | from flows":            "nbytes saddr sport",
		"select ho| from Flows":          "hours",
		"select ho|":                     "hostname hours",
		"select nb|":                     "nbytes",
		"select * from Flows wh|":        "when where",
		"select Leases.| from Flows":     "hostname macaddr",
		"select f.s| from Flows f":       "saddr sport",
		"insert into Flows (sa|":         "saddr",
		"select * from Flows where zzz|": "",
	} {
		before, after, _ := strings.Cut(line, "|")
		if got := strings.Join(names.complete(before, after), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	if got := commonPrefix([]string{"Café", "cafè"}); got != "Caf" {
		t.Errorf("common prefix %q", got)
	}
}

func TestHistoryIsPrivateAndBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history")
	h, _ := loadHistory(path)
	for i := range 2*maxHistory + 1 {
		for range 2 {
			if err := h.record(fmt.Sprintf("select\t%d", i)); err != nil {
				t.Fatal(err)
			}
		}
	}
	h, err := loadHistory(path)
	if err != nil || h.Len() != maxHistory || h.At(0) != "select 2000" || h.At(1) != "select 1999" {
		t.Fatalf("loaded %d entries, %v", h.Len(), err)
	}
	if !h.push(strings.Repeat("x", 4096)) || h.push(strings.Repeat("y", 4097)) {
		t.Error("the longest statement kept is not of 4 KiB")
	}
	saved, _ := os.ReadFile(path)
	info, _ := os.Stat(path)
	if lines := strings.Count(string(saved), "\n"); lines != maxHistory || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has %d lines and mode %v", lines, info.Mode())
	}
}
