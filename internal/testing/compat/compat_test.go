package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type complaints struct {
	testing.TB
	text string
}

func (c *complaints) Errorf(format string, args ...any) { c.text += fmt.Sprintf(format, args...) }

func TestHold(t *testing.T) {
	for _, test := range []struct{ name, facts, record, complaint, after string }{
		{"the same", "c a a", "", "", "a\nc\n"},
		{"a break", "a", "", "changed or gone:\n\tc", "a\nc\n"},
		{"a break cannot be recorded", "a", "1", "changed or gone:\n\tc", "a\nc\n"},
		{"an addition", "a b c", "", "RECORD=1:\n\tb", "a\nc\n"},
		{"a recorded addition", "a b c", "1", "", "a\nb\nc\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("RECORD", test.record)
			record := filepath.Join(t.TempDir(), "record.txt")
			if err := os.WriteFile(record, []byte("a\nc\n"), 0o644); err != nil {
				t.Fatal(err)
			}
			got := &complaints{TB: t}
			Hold(got, record, strings.Fields(test.facts))
			if !strings.HasSuffix(got.text, test.complaint) || (got.text == "") != (test.complaint == "") {
				t.Errorf("complaint %q, want one that ends in %q", got.text, test.complaint)
			}
			if after, _ := os.ReadFile(record); string(after) != test.after {
				t.Errorf("the record is now %q, want %q", after, test.after)
			}
		})
	}
}
