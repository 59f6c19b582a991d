package rowfile

import (
	"bytes"
	"io"
)

// A csvScanner reads RFC 4180 with any separator and line end. It also allows
// spaces around cells and quotes within bare ones, and skips rows that are blank.
// Unlike encoding/csv it tells an empty cell from a quoted one, and copies nothing.
type csvScanner struct {
	separator byte
	ends      [256]bool // the bytes that end a bare cell
}

func newCSVScanner(separator byte) *csvScanner {
	s := &csvScanner{separator: separator}
	s.ends[separator], s.ends['\n'], s.ends['\r'] = true, true, true
	return s
}

func (s *csvScanner) fork() scanner { return s }

func (s *csvScanner) isSpace(c byte) bool { return c == ' ' || c == '\t' && s.separator != '\t' }

func (s *csvScanner) scan(in *input, cells []cell) ([]cell, error) {
	buf, i, blank := in.buf, in.pos, true
	for {
		for i < len(buf) && s.isSpace(buf[i]) {
			i++
		}
		c := cell{start: int32(i), field: int32(len(cells))}
		if i < len(buf) && buf[i] == '"' {
			var err error
			if i, err = s.scanQuoted(in, &c); err != nil {
				return cells, err
			}
			blank = false
		} else {
			for i < len(buf) && !s.ends[buf[i]] {
				i++
			}
			for c.end = int32(i); c.end > c.start && s.isSpace(buf[c.end-1]); {
				c.end--
			}
			blank = blank && c.end == c.start
		}
		if len(cells) == maxFields {
			return cells, in.errorAt(c.offset(), "the row has over %d cells, which is the limit", maxFields)
		}
		cells = append(cells, c)

		switch {
		case i < len(buf) && buf[i] == s.separator:
			i++
		case i == len(buf) && !in.atEnd():
			return cells, errShort
		case !blank:
			in.pos = min(i+1, len(buf))
			return cells, nil
		case i == len(buf):
			return cells, io.EOF
		default:
			i++
			in.pos, cells = i, cells[:0]
		}
	}
}

// scanQuoted completes a cell that starts with a quote, and returns the offset of what ends it.
func (s *csvScanner) scanQuoted(in *input, c *cell) (int, error) {
	c.kind, c.start = csvQuoted, c.start+1
	buf, i := in.buf, int(c.start)
	for {
		n := bytes.IndexByte(buf[i:], '"')
		if n < 0 && in.atEnd() {
			return 0, in.errorAt(c.offset(), "this quote is never closed")
		} else if n < 0 {
			return 0, errShort
		}
		if i += n + 1; i == len(buf) || buf[i] != '"' {
			break
		}
		c.escaped = true
		i++
	}
	c.end = int32(i - 1)
	for i < len(buf) && s.isSpace(buf[i]) {
		i++
	}
	if i < len(buf) && !s.ends[buf[i]] {
		return 0, in.errorAt(i, `text follows the closing quote of a cell that starts on line %d; write a quote within a cell as ""`,
			in.placeOf(c.offset()).line)
	}
	return i, nil
}
