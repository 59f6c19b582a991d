package output

import (
	"bytes"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/hwcache/hwcache/tuple"
)

const columnGap = 2

// A tableEncoder holds lines back until it has seen enough of them to choose the widths of the columns.
type tableEncoder struct {
	started bool
	widths  []int
	text    []byte // the held cells' text, concatenated
	cells   []cell
	lines   int
	header  bool // the first held line is a header
}

type cell struct {
	end   int // in tableEncoder.text
	width int // on a terminal
	right bool
	last  bool // of its line
}

func (e *tableEncoder) begin(buf []byte, schema *tuple.Schema) []byte {
	if e.started {
		buf = append(buf, '\n')
	}
	e.started, e.widths = true, e.widths[:0]
	if schema == nil || schema.Len() == 0 {
		return buf
	}
	for i, column := range schema.Columns() {
		e.hold(i, tuple.StringValue(column.Name), column.Type)
	}
	e.header = true
	return e.endLine(buf)
}

func (e *tableEncoder) row(buf []byte, rows *tuple.Batch, row int) []byte {
	for column := range rows.Schema().Len() {
		e.hold(column, rows.Value(row, column), rows.Schema().Column(column).Type)
	}
	return e.endLine(buf)
}

func (e *tableEncoder) send(buf []byte, automaton string, t tuple.Time, values []tuple.Value) []byte {
	e.hold(0, tuple.StringValue(automaton), tuple.String)
	e.hold(1, tuple.TstampValue(t), tuple.Tstamp)
	for i, v := range values {
		e.hold(2+i, v, v.Type())
	}
	return e.endLine(buf)
}

// hold adds a cell to the current line. Numbers are aligned to the right.
func (e *tableEncoder) hold(column int, v tuple.Value, typ tuple.Type) {
	start := len(e.text)
	if v.Type() == tuple.String {
		e.text = AppendPrintable(e.text, v.Text())
	} else {
		e.text = v.AppendTo(e.text)
	}
	width := displayWidth(e.text[start:])
	e.cells = append(e.cells, cell{end: len(e.text), width: width, right: typ == tuple.Int || typ == tuple.Real})
	if column == len(e.widths) {
		e.widths = append(e.widths, 0)
	}
	e.widths[column] = max(e.widths[column], min(width, maxColumnWidth))
}

func displayWidth(text []byte) int {
	for _, c := range text {
		if c >= utf8.RuneSelf {
			return uniseg.StringWidth(string(text))
		}
	}
	return len(text)
}

func (e *tableEncoder) endLine(buf []byte) []byte {
	if len(e.cells) == 0 {
		return buf
	}
	e.cells[len(e.cells)-1].last = true
	e.lines++
	if e.lines < heldLines && len(e.text)+len(e.cells) < heldBytes {
		return buf
	}
	return e.release(buf)
}

func (e *tableEncoder) release(buf []byte) []byte {
	start, column, pendingSpaces := 0, 0, 0 // spaces are written only when text follows, so that no line ends in them
	for _, cell := range e.cells {
		padding := max(e.widths[column]-cell.width, 0)
		if cell.right {
			pendingSpaces, padding = pendingSpaces+padding, 0
		}
		if cell.end > start {
			buf, pendingSpaces = append(appendRepeated(buf, ' ', pendingSpaces), e.text[start:cell.end]...), 0
		}
		start, column, pendingSpaces = cell.end, column+1, pendingSpaces+padding+columnGap
		if cell.last {
			buf, column, pendingSpaces = e.appendLineEnd(buf), 0, 0
		}
	}
	e.text, e.cells, e.lines = e.text[:0], e.cells[:0], 0
	return buf
}

// appendLineEnd ends a line, and underlines it if it is the header.
func (e *tableEncoder) appendLineEnd(buf []byte) []byte {
	buf = append(buf, '\n')
	if !e.header {
		return buf
	}
	e.header = false
	for _, width := range e.widths {
		buf = appendRepeated(appendRepeated(buf, '-', width), ' ', columnGap)
	}
	return append(bytes.TrimRight(buf, " "), '\n')
}

func appendRepeated(buf []byte, c byte, n int) []byte {
	for range n {
		buf = append(buf, c)
	}
	return buf
}
