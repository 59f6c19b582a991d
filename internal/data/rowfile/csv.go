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
	width     int       // how many cells a row should have; 0 until that is known
	isZeek    bool      // quotes are ordinary characters, and no row starts with #
	start     int       // of the last record
	ends      [256]bool // the bytes that end a bare cell
}

func newCSVScanner(separator byte) *csvScanner {
	s := &csvScanner{separator: separator}
	s.ends[separator], s.ends['\n'], s.ends['\r'] = true, true, true
	return s
}

func (s *csvScanner) fork() scanner {
	fork := *s
	return &fork
}

func (s *csvScanner) isSpace(c byte) bool { return c == ' ' || c == '\t' && s.separator != '\t' }

func (s *csvScanner) scan(in *input, cells []cell) ([]cell, error) {
	buf, i, blank := in.buf, in.pos, true
	for {
		if len(cells) == 0 {
			if s.start = s.skipSpace(buf, i); s.start < len(buf) && buf[s.start] == '#' {
				if cells, err := in.scanComment(s.start, cells, s.isComment); err != nil || len(cells) > 0 {
					return cells, err
				}
			}
		}
		c := cell{field: int32(len(cells))}
		var err error
		if i, err = s.scanCell(in, i, &c); err != nil {
			return cells, err
		}
		blank = blank && c.kind == csvBare && c.end == c.start
		if len(cells) == maxFields {
			return cells, in.errorAt(c.offset(), "the row has over %d cells, which is the limit", maxFields)
		}
		cells = append(cells, c)

		switch {
		case i < len(buf) && buf[i] == s.separator:
			i++
		case i == len(buf) && !in.atEnd():
			return cells, errIncomplete
		case !blank:
			in.pos = min(i+1, len(buf))
			return cells, nil
		case i == len(buf):
			return cells, io.EOF
		default:
			i, _ = s.nextRecord(buf, i)
			in.pos, cells = i, cells[:0]
		}
	}
}

func (s *csvScanner) nextRecord(buf []byte, i int) (int, bool) {
	for i < len(buf) && (buf[i] == '\n' || buf[i] == '\r') {
		i++
	}
	return i, true
}

func (s *csvScanner) skipSpace(buf []byte, i int) int {
	for i < len(buf) && s.isSpace(buf[i]) {
		i++
	}
	return i
}

func (s *csvScanner) scanCell(in *input, i int, c *cell) (int, error) {
	buf := in.buf
	i = s.skipSpace(buf, i)
	if c.start = int32(i); i < len(buf) && buf[i] == '"' && !s.isZeek {
		return s.scanQuoted(in, c)
	}
	for i = skipPlain(buf, i, s.separator, s.separator); i < len(buf) && !s.ends[buf[i]]; {
		i++
	}
	for c.end = int32(i); c.end > c.start && s.isSpace(buf[c.end-1]); {
		c.end--
	}
	return i, nil
}

// isComment reports whether a line that starts with # is a comment, and not a row such as "#general,12".
func (s *csvScanner) isComment(line []byte) bool {
	if s.isZeek || len(line) == 1 || line[1] == '#' || s.isSpace(line[1]) {
		return true
	}
	return bytes.Count(line, []byte{s.separator})+1 < s.width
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
			return 0, errIncomplete
		}
		i += n + 1
		if i == len(buf) || buf[i] != '"' {
			break
		}
		c.escaped = true
		i++
	}
	c.end = int32(i - 1)
	if i = s.skipSpace(buf, i); i < len(buf) && !s.ends[buf[i]] {
		return 0, in.errorAt(i, `text follows the closing quote of a cell that starts on line %d; write a quote within a cell as ""`,
			in.positionOf(c.offset()).line)
	}
	return i, nil
}
