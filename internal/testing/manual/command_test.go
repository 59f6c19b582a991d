package manual

import (
	"regexp"
	"strings"
	"testing"
)

// A command is something that a page tells its reader to type.
type command struct {
	located
	machine string // It is empty for the reader's own machine.
	shown   string // the output that the page shows, if any
}

var (
	prompt      = regexp.MustCompile(`^(\w*)\$ +`)
	hereDoc     = regexp.MustCompile(`<<-?'?(\w+)`)
	lineComment = regexp.MustCompile(`(^|\s)#[^\n]*`)
)

// commands splits an sh or console block into its commands.
func (b block) commands() (commands []command) {
	number := b.line
	for line := range strings.Lines(b.text) {
		number++
		last := len(commands) - 1
		switch prompted := prompt.FindStringSubmatch(line); {
		case last >= 0 && unfinished(commands[last].text):
			commands[last].text += line
		case b.language == "sh" && strings.TrimSpace(lineComment.ReplaceAllString(line, "")) == "":
		case b.language == "sh" || prompted == nil && last < 0:
			commands = append(commands, command{located: located{number, line}})
		case prompted != nil:
			commands = append(commands, command{located: located{number, line[len(prompted[0]):]}, machine: prompted[1]})
		default:
			commands[last].shown += line
		}
	}
	return commands
}

func unfinished(command string) bool {
	if here := hereDoc.FindStringSubmatch(command); here != nil {
		return !strings.HasSuffix(command, "\n"+here[1]+"\n")
	}
	return strings.HasSuffix(command, "\\\n") || strings.Count(lineComment.ReplaceAllString(command, ""), "'")%2 == 1
}

var (
	volatile = regexp.MustCompile(strings.Join([]string{
		`\d{4}-\d\d-\d\d[T ][\d:.]+Z?`,
		`[A-Z][a-z]{2} \d+ [A-Z][a-z]{2} \d\d:\d\d|\bnow\b`,
		`\b[\d.]+ [kKMGT]?(i?B|bit/s)\b`,
		`\b([\d.]+(h|m|s|ms|µs|ns))+\b`,
		`\d+(%| rows\b)`,
		`\bid: [\d.]+`,
	}, "|"))
	padding = regexp.MustCompile(`\s+`)
	rules   = regexp.MustCompile(`--+`)
)

// matches reports whether output is what a page shows.
func matches(output, shown string) bool {
	steady := func(text string) string {
		text = rules.ReplaceAllString(volatile.ReplaceAllString(text, "<volatile>"), "--")
		return strings.TrimSpace(padding.ReplaceAllString(text, " "))
	}
	pattern := strings.NewReplacer(` \.\.\.`, ".*", `\.\.\.`, ".*").Replace(regexp.QuoteMeta(steady(shown)))
	return regexp.MustCompile("^" + pattern + "$").MatchString(steady(output))
}

func TestOnlyWhatVariesIsExcused(t *testing.T) {
	const shown = "who  used  rows\n---  ----  ----\nAl   2 GB  17\n...\nat 2026-03-10T18:04:11Z\n"
	for output, want := range map[string]bool{
		"who used rows\n-- -- --\nAl 1.5 kB 17\nBo 0 B 1\nat 2027-01-01T00:00:00.5Z": true,
		"who used rows\n-- -- --\nAl 2 GB 17\nat 2026-03-10T18:04:11Z":               true,
		"who used rows\n-- -- --\nAl 2 GB 16\nat 2026-03-10T18:04:11Z":               false,
		"who used rows\n-- -- --\nBo 2 GB 17\nat 2026-03-10T18:04:11Z":               false,
		"who used rows\n-- -- --\nAl 2 GB 17\nat 2026-03-10T18:04:11Z\nerror":        false,
		"": false,
	} {
		if matches(output, shown) != want {
			t.Errorf("matches(%q) is not %v", output, want)
		}
	}
}
