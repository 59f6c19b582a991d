package syntax

import (
	"strings"
	"testing"
)

func TestLineBuffer(t *testing.T) {
	for _, c := range []struct {
		text, oneLine     string
		blank, terminated bool
	}{
		{text: " -- a;\n/* b;\n c */\n", blank: true},
		{text: "/* open;\n"},
		{text: "select  1 /* a;\n */ + 2; # b\n", oneLine: "select 1 + 2;", terminated: true},
		{text: "select 1; /* open\n", oneLine: "select 1;"},
		{text: "select 1; /* a\n */\n", oneLine: "select 1;", terminated: true},
		{text: "select '--  a;\n", oneLine: "select '--  a;"},
		{text: "select 'a''\n'';\nb';\n", oneLine: "select 'a''\n'';\nb';", terminated: true},
		{text: "select \"a;\n", oneLine: "select \"a;", terminated: true},
		// As for the parser, a stray quote does not pair with the opening quote of a later string.
		{text: "select 'a\nselect 'b';\n", oneLine: "select 'a select 'b';", terminated: true},
	} {
		var b LineBuffer
		for line := range strings.Lines(c.text) {
			b.Add(line)
		}
		if b.String() != c.text || b.OneLine() != c.oneLine || b.Blank() != c.blank || b.Terminated() != c.terminated {
			t.Errorf("%q: on one line %q, blank %t, terminated %t", c.text, b.OneLine(), b.Blank(), b.Terminated())
		}
	}
}
