package shell

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
)

// A segment is a run of input lines that ends where a statement does.
type segment struct {
	Text string
	Line int // the number of its first line, counted from 1
}

// segments splits CQL as it arrives, so that input of any length runs in bounded memory. A segment ends at a
// semicolon that ends a line, before a line that can only begin a statement, and at the end of the input.
func segments(input io.Reader) iter.Seq2[segment, error] {
	return func(yield func(segment, error) bool) {
		lines := bufio.NewScanner(textfile.Decode(input))
		lines.Buffer(nil, maxSegmentBytes+2) // with room to see what follows a CR
		lines.Split(new(lineSplitter).split)
		var pending syntax.LineBuffer
		number, first := 0, 1
		flush := func(next int) bool {
			more := pending.Blank() || yield(segment{pending.String(), first}, nil)
			pending, first = syntax.LineBuffer{}, next
			return more
		}
		tooLong := false
		for lines.Scan() {
			number++
			if pending.EndsBefore(lines.Text()) && !flush(number) {
				return
			}
			tooLong = pending.Len()+len(lines.Bytes()) > maxSegmentBytes
			if tooLong {
				break
			}
			pending.Add(lines.Text())
			if (pending.Terminated() || pending.Blank()) && !flush(number+1) {
				return
			}
		}
		switch err := lines.Err(); {
		case errors.Is(err, bufio.ErrTooLong) || tooLong:
			yield(segment{}, fmt.Errorf("line %d: more than %d bytes without the end of a statement", first, maxSegmentBytes))
		case err != nil:
			yield(segment{}, err)
		default:
			flush(0)
		}
	}
}

// A lineSplitter yields lines with their endings, which are LF, CRLF or CR.
type lineSplitter struct {
	searched int // how much of the unfinished line has been searched, so that a long line is searched only once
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
