package shell

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
)

// A Passage is some lines of input that end where a statement does.
type Passage struct {
	Text string
	Line int // of its start in the input, counted from 1
}

// passages cuts CQL into passages as it arrives, so that input of any length runs
// in bounded memory. One ends at a semicolon that ends a line, before a line that
// can only begin a statement, and with the input.
func passages(input io.Reader) iter.Seq2[Passage, error] {
	return func(yield func(Passage, error) bool) {
		lines := bufio.NewScanner(input)
		lines.Buffer(nil, maxPassage)
		var pending draft
		number, first := 0, 1
		flush := func(next int) bool {
			more := pending.blank() || yield(Passage{pending.text.String(), first}, nil)
			pending, first = draft{}, next
			return more
		}
		for lines.Scan() && pending.text.Len() <= maxPassage {
			number++
			if pending.endsBefore(lines.Text()) && !flush(number) {
				return
			}
			pending.add(lines.Text())
			if (pending.terminated() || pending.blank()) && !flush(number+1) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong) || pending.text.Len() > maxPassage:
			yield(Passage{}, fmt.Errorf("line %d: more than %d bytes without the end of a statement", first, maxPassage))
		case err != nil:
			yield(Passage{}, err)
		default:
			flush(0)
		}
	}
}

// A draft gathers lines. It knows just enough CQL to tell code from strings and comments.
type draft struct {
	text    strings.Builder
	code    []string // the lines without their comments, and without those left blank
	closing string   // what ends the comment or the quotation that is open
}

func (d *draft) add(line string) {
	d.text.WriteString(line)
	d.text.WriteByte('\n')
	if code := strings.TrimSpace(d.strip(line)); code != "" {
		d.code = append(d.code, code)
	}
}

// strip returns a line without its comments.
func (d *draft) strip(line string) string {
	var code strings.Builder
	for line != "" {
		if closing := d.closing; closing != "" {
			_, after, closed := strings.Cut(line, closing)
			if closing != "*/" {
				code.WriteString(line[:len(line)-len(after)])
			}
			if line = after; closed || closing == `"` { // which never goes past its line
				d.closing = ""
			}
			continue
		}
		switch {
		case line[0] == '#' || strings.HasPrefix(line, "--") || strings.HasPrefix(line, "//"):
			return code.String()
		case strings.HasPrefix(line, "/*"):
			line, d.closing = line[2:], "*/"
			code.WriteByte(' ')
			continue
		case line[0] == '\'' || line[0] == '`' || line[0] == '"' && len(line) > 1:
			d.closing = line[:1]
		}
		code.WriteByte(line[0])
		line = line[1:]
	}
	return code.String()
}

func (d *draft) blank() bool { return len(d.code) == 0 && d.closing == "" }

func (d *draft) terminated() bool {
	return d.closing == "" && len(d.code) > 0 && strings.HasSuffix(d.code[len(d.code)-1], ";")
}

// endsBefore reports whether line is sure to begin another statement.
func (d *draft) endsBefore(line string) bool {
	if len(d.code) == 0 || d.closing != "" {
		return false
	}
	line = strings.TrimSpace(line)
	previous := d.code[len(d.code)-1]
	lastWord := strings.ToLower(previous[wordStart(previous):])
	switch strings.ToLower(line[:wordEnd(line)]) {
	case "insert", "delete":
		return true
	case "create":
		return lastWord != "explain"
	case "update":
		return lastWord != "key"
	default:
		return false
	}
}

// oneLine returns the draft as the history keeps it.
func (d *draft) oneLine() string { return strings.Join(d.code, " ") }
