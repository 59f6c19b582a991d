package rowfile

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// A zeekFormat is what the lines that start with # have said about a log from Zeek.
type zeekFormat struct {
	unset, empty string                // how it writes no value, and the empty string
	types        map[string]tuple.Type // by the field's name
}

// zeekTypes has the types that are not text.
var zeekTypes = map[string]tuple.Type{
	"bool": tuple.Bool, "count": tuple.Int, "int": tuple.Int, "port": tuple.Int,
	"double": tuple.Real, "interval": tuple.Real, "time": tuple.Real,
}

// zeekSeparator returns the separator that the first line of a Zeek log states, if text starts with one.
func zeekSeparator(text []byte) (byte, bool) {
	written, isZeek := bytes.CutPrefix(text[:lineEnd(text, 0)], []byte("#separator "))
	separator, err := strconv.Unquote(`"` + string(written) + `"`)
	if !isZeek || err != nil || len(separator) != 1 {
		return 0, false
	}
	return separator[0], true
}

// takeZeekHeader moves past the #fields line.
func (r *Reader) takeZeekHeader(separator byte) error {
	r.use(newCSVScanner(separator))
	r.csv.isZeek, r.layout.zeek = true, &zeekFormat{unset: "-", empty: "(empty)"}
	for r.layout.names == nil {
		err := r.scan(false)
		if errors.Is(err, io.EOF) || err == nil && r.cells[0].kind != comment {
			return r.in.errorAt(r.in.pos, "this Zeek log has no #fields line above its rows")
		}
		if err == nil {
			_, err = r.passOver()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// followDirective takes note of the current comment, and reports whether it is one of those that describe a Zeek log.
func (r *Reader) followDirective() (bool, error) {
	if r.layout.zeek == nil {
		return false, nil
	}
	format := *r.layout.zeek
	words := strings.Split(strings.Clone(r.textOf(&r.cells[0])), string(rune(r.csv.separator)))
	switch directive, _, _ := strings.Cut(words[0], " "); directive {
	case "#fields":
		return true, r.takeLaterHeader(words[1:])
	case "#unset_field":
		format.unset = words[len(words)-1]
	case "#empty_field":
		format.empty = words[len(words)-1]
	case "#types":
		format.types = map[string]tuple.Type{}
		maps.Copy(format.types, r.layout.zeek.types)
		for i, name := range words[1:min(len(words), r.layout.width+1)] {
			typ, known := zeekTypes[name]
			if !known {
				typ = tuple.String
			}
			format.types[r.layout.names[r.layout.fieldAt(i)]] = typ
		}
	case "#separator", "#set_separator", "#path", "#open", "#close":
	default:
		return false, nil
	}
	r.layout.zeek = &format
	return true, nil
}

// markAbsent turns the cells that stand for no value or for the empty string into those.
func (z *zeekFormat) markAbsent(in *input, cells []cell) {
	for i := range cells {
		switch c := &cells[i]; in.text(c.start, c.end) {
		case z.unset:
			c.kind = nullCell
		case z.empty:
			c.kind, c.start, c.end = csvQuoted, c.start+1, c.start+1
		}
	}
}
