package postgres

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// binarySignature starts a binary COPY. Its flags and the length of an extension follow, in four bytes each.
const binarySignature = "PGCOPY\n\xff\r\n\x00"

// copyOptions describe the data of a COPY. Its format is text unless it is binary or CSV.
type copyOptions struct {
	binary, csv, header      bool
	delimiter, quote, escape byte
	null                     string
}

// parseCopy reads COPY table [(column, ...)] FROM STDIN or TO STDOUT, or COPY (select) TO STDOUT, and the options.
func (c *conn) parseCopy(s *lexer.Scanner, cmd *command) (err error) {
	var table string
	var columns []string
	if s.Take("(") {
		first := *s
		for depth := 0; s.Kind != lexer.End && (depth > 0 || !s.Is(")")); s.Next() {
			if s.Is("(", "[") { // A window such as [INTERVAL (a, b]] pairs one kind of bracket with the other.
				depth++
			} else if s.Is(")", "]") {
				depth--
			}
		}
		if cmd.inner, err = c.parseInner(first, s.Start); err != nil {
			return err
		}
		s.Next()
	} else if table, columns, err = parseCopyTable(s); err != nil {
		return err
	}
	in := cmd.inner == nil && s.Take("from", "stdin")
	if !in && !s.Take("to", "stdout") {
		return s.Expected(`FROM STDIN or TO STDOUT; for a file, use psql's \copy`)
	}
	options, err := parseCopyOptions(s)
	cmd.action = func(ctx context.Context, values []tuple.Value) (string, error) {
		if in {
			return c.copyIn(ctx, table, columns, options)
		}
		source := cmd.inner
		if source == nil {
			var err error
			if source, err = c.selectAll(table, columns); err != nil {
				return "", err
			}
		}
		return c.copyOut(ctx, &portal{command: source, values: values}, options)
	}
	return err
}

func parseCopyTable(s *lexer.Scanner) (table string, columns []string, err error) {
	if table, err = takeName(s); err == nil && table == "public" && s.Take(".") {
		table, err = takeName(s)
	}
	if err != nil || !s.Take("(") {
		return table, nil, err
	}
	for more := true; more; more = s.Take(",") {
		column, err := takeName(s)
		if err != nil {
			return "", nil, err
		}
		columns = append(columns, column)
	}
	if !s.Take(")") {
		return "", nil, s.Expected(`")"`)
	}
	return table, columns, nil
}

// parseCopyOptions reads the options in brackets, or in the older form that has none.
func parseCopyOptions(s *lexer.Scanner) (*copyOptions, error) {
	o, null := new(copyOptions), (*string)(nil)
	s.Take("with")
	for bracketed := s.Take("("); s.Kind != lexer.End && (!bracketed || !s.Take(")")); s.Take(",") {
		at := *s
		name := s.TakeValue()
		if name == "format" {
			name = s.TakeValue()
		}
		s.Take("as")
		switch mark := map[string]*byte{"delimiter": &o.delimiter, "quote": &o.quote, "escape": &o.escape}[name]; {
		case name == "text" || name == "csv" || name == "binary":
			o.csv, o.binary = name == "csv", name == "binary"
		case name == "header" || name == "freeze":
			truth, err := parseBool(s.Value())
			if err == nil {
				s.Next()
			}
			o.header = o.header || name == "header" && (err != nil || truth.Bool())
		case name == "null" && s.Kind == lexer.String:
			null = new(s.TakeValue())
		case name == "encoding" && slices.Contains([]string{"utf8", "utf-8"}, strings.ToLower(s.Value())):
			s.Next()
		case mark != nil:
			if s.Kind != lexer.String || len(s.Value()) != 1 || strings.ContainsAny(s.Value(), "\r\n\x00") {
				return nil, s.Expected("one character in quotes")
			}
			*mark = s.TakeValue()[0]
		default:
			return nil, at.Expected("FORMAT, HEADER, DELIMITER, NULL, QUOTE, ESCAPE or ENCODING 'UTF8'")
		}
	}
	if o.csv {
		o.delimiter, o.quote, o.null = cmp.Or(o.delimiter, ','), cmp.Or(o.quote, '"'), *cmp.Or(null, new(""))
		o.escape = cmp.Or(o.escape, o.quote)
	} else {
		o.delimiter, o.null = cmp.Or(o.delimiter, '\t'), *cmp.Or(null, new(`\N`))
	}
	if o.delimiter == o.quote || !o.csv && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, o.delimiter) >= 0 {
		return nil, failf(invalidParameterValue, "%q cannot be the delimiter in this format", o.delimiter)
	}
	return o, nil
}

// formatCodes returns the code of the data's format, and that of each column.
func (o *copyOptions) formatCodes(columns int) (byte, []uint16) {
	if o.binary {
		return pgproto3.BinaryFormat, slices.Repeat([]uint16{pgproto3.BinaryFormat}, columns)
	}
	return pgproto3.TextFormat, make([]uint16, columns)
}

// selectAll returns the select for COPY table TO. Unless it is named, the rows' time is left out, so that COPY FROM can read the data back.
func (c *conn) selectAll(name string, columns []string) (*command, error) {
	table, err := c.core.Table(name)
	if err != nil {
		return nil, err
	}
	var items []string
	for _, column := range columns {
		items = append(items, lexer.Quote("`", column))
	}
	for i := 0; columns == nil && i < table.Schema.Len(); i++ {
		items = append(items, lexer.Quote("`", table.Schema.Column(i).Name))
	}
	return c.parseQuery(lexer.New(fmt.Sprint("SELECT ", strings.Join(items, ", "), " FROM ", lexer.Quote("`", table.Name)), 0))
}

func (c *conn) copyOut(ctx context.Context, p *portal, options *copyOptions) (tag string, err error) {
	defer p.close()
	rows := &rowWriter{conn: c, copy: options}
	if p.isContinuous() {
		err = p.readPart(ctx, c, rows, 0)
	} else {
		err = p.readWhole(ctx, c, rows)
	}
	if err != nil {
		return "", err
	}
	if options.binary {
		c.send(&pgproto3.CopyData{Data: []byte(rows.preamble + "\xff\xff")})
	}
	c.send(&pgproto3.CopyDone{})
	return fmt.Sprint("COPY ", rows.count), nil
}

func (w *rowWriter) startCopy() {
	overall, each := w.copy.formatCodes(len(w.types))
	w.conn.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	if w.copy.binary {
		w.formats, w.preamble = formats{pgproto3.BinaryFormat}, binarySignature+"\x00\x00\x00\x00\x00\x00\x00\x00"
	} else if w.copy.header {
		var line []byte
		for _, column := range w.columns.Columns() {
			line = append(w.copy.appendField(line, []byte(cleanText(column.Name))), w.copy.delimiter)
		}
		line[len(line)-1] = '\n'
		w.conn.send(&pgproto3.CopyData{Data: line})
	}
}

// appendLine appends a row in the format text or CSV.
func (w *rowWriter) appendLine(out []byte, rows *tuple.Batch, row int) []byte {
	for column := range w.types {
		if rows.IsNull(row, column) {
			out = append(out, w.copy.null...)
		} else {
			w.scratch = w.appendText(w.scratch[:0], rows, row, column)
			out = w.copy.appendField(out, w.scratch)
		}
		out = append(out, w.copy.delimiter)
	}
	out[len(out)-1] = '\n'
	return out
}

func (o *copyOptions) appendField(out, field []byte) []byte {
	if !o.csv {
		for _, b := range field {
			switch {
			case '\b' <= b && b <= '\r':
				out = append(out, '\\', "btnvfr"[b-'\b'])
			case b == '\\' || b == o.delimiter:
				out = append(out, '\\', b)
			default:
				out = append(out, b)
			}
		}
		return out
	}
	special := func(b byte) bool { return b == o.delimiter || b == o.quote || b == '\n' || b == '\r' }
	if string(field) != o.null && !bytes.Equal(field, []byte(`\.`)) && !slices.ContainsFunc(field, special) {
		return append(out, field...)
	}
	out = append(out, o.quote)
	for _, b := range field {
		if b == o.quote || b == o.escape {
			out = append(out, o.escape)
		}
		out = append(out, b)
	}
	return append(out, o.quote)
}
