package shell

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/hwcache/hwcache/internal/textfile"
)

// A passage is some lines of input that end where a statement does.
type passage struct {
	Text string
	Line int // of its start in the input, counted from 1
}

// passages cuts CQL into passages as it arrives, so that input of any length runs
// in bounded memory. One ends at a semicolon that ends a line, before a line that
// can only begin a statement, and with the input.
func passages(input io.Reader) iter.Seq2[passage, error] {
	return func(yield func(passage, error) bool) {
		lines := bufio.NewScanner(textfile.Decode(input))
		lines.Buffer(nil, maxPassage+2) // with room to see what follows a CR
		lines.Split(new(lineSplitter).split)
		var pending draft
		number, first := 0, 1
		flush := func(next int) bool {
			more := pending.blank() || yield(passage{pending.text.String(), first}, nil)
			pending, first = draft{}, next
			return more
		}
		tooLong := false
		for lines.Scan() {
			number++
			if pending.endsBefore(lines.Text()) && !flush(number) {
				return
			}
			if tooLong = pending.text.Len()+len(lines.Bytes()) > maxPassage; tooLong {
				break
			}
			pending.add(lines.Text())
			if (pending.terminated() || pending.blank()) && !flush(number+1) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong) || tooLong:
			yield(passage{}, fmt.Errorf("line %d: more than %d bytes without the end of a statement", first, maxPassage))
		case err != nil:
			yield(passage{}, err)
		default:
			flush(0)
		}
	}
}

// A lineSplitter gives lines with their ends, which are LF, CRLF or CR.
type lineSplitter struct {
	searched int // of the unfinished line, so that a long one is not searched anew after each read
}

func (s *lineSplitter) split(data []byte, atEOF bool) (int, []byte, error) {
	end := len(data)
	if i := bytes.IndexAny(data[s.searched:], "\r\n"); i >= 0 {
		end = s.searched + i + 1
	}
	if bytes.HasPrefix(data[max(end-1, 0):], []byte("\r\n")) {
		end++
	}
	if end == 0 || end == len(data) && data[end-1] != '\n' && !atEOF {
		s.searched = max(end-1, 0)
		return 0, nil, nil
	}
	s.searched = 0
	return end, data[:end], nil
}

// A draft gathers lines. It knows just enough CQL to tell code from strings and comments.
type draft struct {
	text    strings.Builder
	code    []string // the lines without their comments, and without those left blank
	closing string   // what ends the comment or the quotation that is open
}

// add takes a line with its end.
func (d *draft) add(line string) {
	d.text.WriteString(line)
	if code := strings.TrimSpace(d.strip(strings.TrimRight(line, "\r\n"))); code != "" {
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
