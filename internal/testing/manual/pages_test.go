package manual

import (
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func (b block) isCommands() bool { return b.language == "sh" || b.language == "console" }

func (b block) runs() bool {
	return b.file != "" || !slices.Contains([]string{"", "text", "json"}, b.language)
}

func TestNoBlockEscapesBeingRun(t *testing.T) {
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			switch {
			case b.language == "":
				t.Errorf("%s:%d: the block needs a fence with a language", p.path, b.line)
			case b.language == "text" && commandStart.MatchString(b.text):
				t.Errorf("%s:%d: a command belongs in an sh or console block", p.path, b.line)
			case b.language == "json" && !json.Valid([]byte(b.text)):
				t.Errorf("%s:%d: this is not JSON", p.path, b.line)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := readManual(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.path] = p.anchors
	}
	listed := map[string]bool{"README.md": true, "docs/README.md": true}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link.text, "://") {
				continue
			}
			target, anchor, _ := strings.Cut(link.text, "#")
			if target == "" {
				target = path.Base(p.path)
			}
			target = path.Join(path.Dir(p.path), target)
			listed[target] = listed[target] || p.path == "docs/README.md"
			if _, err := os.Stat(filepath.Join(testenv.Checkout(t), target)); err != nil {
				t.Errorf("%s:%d: there is no %s", p.path, link.line, target)
			} else if anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s:%d: %s has no heading %s", p.path, link.line, target, anchor)
			}
		}
	}
	for _, p := range pages {
		if !listed[p.path] {
			t.Errorf("docs/README.md does not lead to %s", p.path)
		}
	}
}

var longFlag = regexp.MustCompile(`--[a-z][a-z-]*`)

func TestMentionedCommandsAndFlagsExist(t *testing.T) {
	binary, helps := testenv.Binary(t), map[string]string{}
	help := func(words []string) string {
		key := strings.Join(words, " ")
		if helps[key] == "" {
			text, err := exec.Command(binary, append(slices.Clone(words), "--help")...).Output()
			if err != nil {
				t.Fatalf("hwcache %s --help: %v", key, err)
			}
			helps[key] = string(text)
		}
		return helps[key]
	}
	for _, p := range readManual(t) {
		for _, mention := range p.mentions {
			_, typed, _ := strings.Cut(mention.text, "hwcache ")
			typed, _, _ = strings.Cut(typed, " | ")
			var words []string
			for word := range strings.FieldsSeq(typed) {
				listing := help(words)
				if !strings.Contains(listing, " COMMAND\n") || strings.ContainsAny(word[:1], "-[") || word != strings.ToLower(word) {
					break
				}
				if !strings.Contains(listing, "\n  "+word+" ") {
					t.Errorf("%s:%d: %s: there is no command %s", p.path, mention.line, mention.text, word)
					break
				}
				words = append(words, word)
			}
			for _, flag := range longFlag.FindAllString(typed, -1) {
				if !slices.Contains(longFlag.FindAllString(help(words), -1), flag) {
					t.Errorf("%s:%d: %s: there is no flag %s", p.path, mention.line, mention.text, flag)
				}
			}
		}
	}
}
