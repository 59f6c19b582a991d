package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// copyIn inserts all the rows that the client sends, or none.
func (c *conn) copyIn(ctx context.Context, name string, columns []string, options *copyOptions) (string, error) {
	if err := c.checkWritable("insert"); err != nil {
		return "", err
	}
	table, err := c.core.Table(name)
	if err != nil {
		return "", err
	}
	loader := &loader{table: table, rows: tuple.NewBatch(table.Schema)}
	if err := loader.chooseColumns(columns); err != nil {
		return "", err
	}
	overall, each := options.formatCodes(len(loader.columns))
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	if err := c.flush(); err != nil {
		return "", err
	}

	account := &accountant.Account{Budget: c.core.Cache.Budget(), Kind: accountant.Queries}
	defer account.Close()
	quota := c.role.Quota()
	r := &recordReader{copyOptions: options, input: bufio.NewReader(&copyData{ctx: ctx, conn: c}), maxBytes: quota.RequestBytes}
	err = loader.load(r, columns == nil, func(bytes int) error {
		if bytes > quota.ResultBytes {
			limit := &wire.LimitError{What: "bytes in the rows of one COPY", Seen: int64(bytes), Allowed: int64(quota.ResultBytes)}
			return fmt.Errorf("%w; copy them in parts, or use hwcache insert", limit)
		}
		_, err := account.Resize(2 * int64(bytes)) // A batch is copied as it grows.
		return err
	})
	if err != nil {
		f := *asFailure(err, badCopyFormat)
		f.message = fmt.Sprintf("COPY %s, line %d: %s", table.Name, r.line, f.message)
		return "", &f
	}
	if loader.rows.Len() > 0 {
		result, err := c.core.Cache.Write(ctx, table.Name, loader.rows, false)
		if err != nil {
			return "", err
		}
		c.sendWarnings(result.Warnings)
		c.transaction.writes++
	}
	return fmt.Sprint("COPY ", loader.rows.Len()), nil
}

// copyData reads the data in a client's messages, up to its CopyDone.
type copyData struct {
	ctx  context.Context
	conn *conn
	rest []byte
	err  error
}

func (d *copyData) Read(into []byte) (int, error) {
	for len(d.rest) == 0 && d.err == nil {
		var message pgproto3.FrontendMessage
		message, d.err = d.conn.receive()
		switch message := message.(type) {
		case *pgproto3.CopyData:
			d.rest, d.err = message.Data, context.Cause(d.ctx)
		case *pgproto3.CopyDone:
			d.err = io.EOF
		case *pgproto3.CopyFail:
			d.err = failf(queryCanceled, "the client gave up: %.200s", message.Message)
		case *pgproto3.Flush, *pgproto3.Sync, nil: // A driver sends these before it knows that the statement is a COPY.
		default:
			d.err = failf(protocolViolation, "expected the data of the COPY")
		}
	}
	if len(d.rest) == 0 {
		return 0, d.err
	}
	n := copy(into, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}

// A loader makes a table's rows from records.
type loader struct {
	table   tuple.Table
	columns []int // for each field of a record, the index of its column
	rows    *tuple.Batch
}

// chooseColumns takes the names of the fields, or nil if they are all the columns in order.
func (l *loader) chooseColumns(names []string) error {
	schema := l.table.Schema
	var columns []int
	for _, name := range names {
		i, ok := schema.Index(strings.TrimSpace(name))
		if !ok {
			return failf(undefinedColumn, "%s has no column %.100q that can be written", l.table.Name, name)
		} else if slices.Contains(columns, i) {
			return failf(ruleViolation, "the column %s is named twice", name)
		}
		columns = append(columns, i)
	}
	for i, column := range schema.Columns() {
		if names == nil {
			columns = append(columns, i)
		} else if column.Required() && !slices.Contains(columns, i) {
			return failf(ruleViolation, "the column %s has no default, so it needs a value", column.Name)
		}
	}
	l.columns = columns
	return nil
}

// followHeader matches the fields to the columns by name. As in PostgreSQL, a header that names no column is passed over.
func (l *loader) followHeader(fields [][]byte) error {
	names, known := make([]string, len(fields)), false
	for i, field := range fields {
		names[i] = string(field)
		_, found := l.table.Schema.Index(strings.TrimSpace(names[i]))
		known = known || found
	}
	if !known {
		return nil
	}
	if err := l.chooseColumns(names); err != nil {
		return fmt.Errorf("%v; to take the fields by their order, list the columns after the table's name", err) //nolint:errorlint // The message must keep the advice.
	}
	return nil
}

// load reads to the end of the data, and tells charge how much memory the rows take as they grow.
func (l *loader) load(r *recordReader, byHeader bool, charge func(bytes int) error) error {
	if err := r.start(); err != nil {
		return err
	}
	schema, charged := l.table.Schema, 0
	defaults, values := make([]tuple.Value, schema.Len()), []tuple.Value(nil)
	for i := range defaults {
		defaults[i] = schema.Column(i).Default
	}
	for inHeader := r.header && !r.binary; ; {
		fields, err := r.next()
		switch {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, r.input)
			return err
		case err != nil:
			return err
		case r.blank && len(l.columns) > 1:
			continue
		case inHeader:
			if inHeader = false; byHeader {
				err = l.followHeader(fields)
			}
		default:
			values = append(values[:0], defaults...)
			err = l.add(r, fields, values)
		}
		if size := l.rows.Size(); err == nil && size > charged+flushBytes {
			charged, err = size, charge(size)
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) add(r *recordReader, fields [][]byte, values []tuple.Value) (err error) {
	if len(fields) != len(l.columns) {
		return fmt.Errorf("expected %s, found %d; check FORMAT and DELIMITER", diag.Count(len(l.columns), "field"), len(fields))
	}
	for i, index := range l.columns {
		column, field := l.table.Schema.Column(index), fields[i]
		if field == nil && !column.Nullable && column.Type == tuple.String && r.csv && r.null == "" {
			field = []byte{} // Spreadsheets put no quotes around empty text.
		}
		if values[index], err = oidOf(column.Type).decode(field, r.binary); err != nil {
			return failf(invalidText, "column %s: %v", column.Name, err)
		}
		if field == nil && !column.Nullable {
			return failf(notNullViolation, "column %s cannot be NULL", column.Name)
		}
	}
	return l.rows.Append(0, values...)
}

// A recordReader splits the data of a COPY into records, and those into fields.
type recordReader struct {
	*copyOptions
	input    *bufio.Reader
	maxBytes int // of one record

	line   int  // where the last record starts, or its number if it is binary
	breaks int  // that have been read
	blank  bool // The last record was an empty line.
	record []byte
	fields [][]byte
}

// start reads what comes before the first record.
func (r *recordReader) start() error {
	r.line = 1
	if !r.binary {
		if mark, _ := r.input.Peek(3); string(mark) == "\ufeff" {
			_, _ = r.input.Discard(3)
		}
		return nil
	}
	head, err := r.read(int64(len(binarySignature)) + 8)
	if err == nil && string(head[:len(head)-4]) != binarySignature+"\x00\x00\x00\x00" {
		return errors.New("the data does not start as the binary format does")
	} else if err == nil {
		_, err = r.read(signed(head[len(head)-4:]))
	}
	return err
}

// next returns the fields of a record, with nil for NULL, or io.EOF. They are valid until the next call.
func (r *recordReader) next() ([][]byte, error) {
	r.line, r.record, r.fields = r.breaks+1, r.record[:0], r.fields[:0]
	if _, err := r.input.Peek(1); err != nil {
		return nil, err
	}
	if r.binary {
		return r.nextBinary()
	}
	return r.nextLine()
}

func (r *recordReader) checkSize(bytes int64) error {
	if bytes > int64(r.maxBytes) {
		return &wire.LimitError{What: "bytes in a row", Seen: bytes, Allowed: int64(r.maxBytes)}
	}
	if len(r.fields) > maxCopyFields {
		return &wire.LimitError{What: "fields in a row", Seen: int64(len(r.fields)), Allowed: maxCopyFields}
	}
	return nil
}

// read adds n bytes to the record, and returns them.
func (r *recordReader) read(n int64) ([]byte, error) {
	start := len(r.record)
	if n < 0 {
		return nil, fmt.Errorf("%d is not a valid length", n)
	} else if err := r.checkSize(int64(start) + n); err != nil {
		return nil, err
	}
	r.record = append(r.record, make([]byte, n)...)
	_, err := io.ReadFull(r.input, r.record[start:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the data ends within a row")
	}
	return r.record[start:], err
}

func (r *recordReader) nextBinary() ([][]byte, error) {
	r.breaks++
	head, err := r.read(2)
	if err != nil {
		return nil, err
	} else if signed(head) == -1 {
		return nil, io.EOF
	}
	for range signed(head) {
		field, err := r.read(4)
		if err == nil && signed(field) == -1 {
			field = nil
		} else if err == nil {
			field, err = r.read(signed(field))
		}
		if err != nil {
			return nil, err
		}
		r.fields = append(r.fields, field)
	}
	return r.fields, nil
}

// nextLine reads a record in the format text or CSV. It ends at LF, CRLF or CR, unless that is quoted or escaped.
func (r *recordReader) nextLine() ([][]byte, error) {
	start, quoted, inQuotes := 0, false, false
	for {
		b, err := r.input.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && inQuotes:
			return nil, errors.New("a quote is never closed")
		case errors.Is(err, io.EOF):
			b = '\n'
		case err != nil:
			return nil, err
		}
		switch {
		case inQuotes && b == r.escape && (r.comesNext(r.quote) || r.comesNext(r.escape)):
			b, _ = r.input.ReadByte()
			r.record = append(r.record, b)
		case r.csv && b == r.quote:
			quoted, inQuotes = true, !inQuotes
		case !r.csv && b == '\\':
			r.record = append(r.record, b)
			if b, err = r.input.ReadByte(); err == nil {
				r.record = append(r.record, b)
			}
		case inQuotes || b != r.delimiter && b != '\n' && b != '\r':
			r.record = append(r.record, b)
			if b == '\n' {
				r.breaks++
			}
		case b == r.delimiter:
			r.addField(r.record[start:], quoted)
			start, quoted = len(r.record), false
		default:
			if r.breaks++; b == '\r' && r.comesNext('\n') {
				_, _ = r.input.Discard(1)
			}
			alone := len(r.fields) == 0 && !quoted
			if r.blank = alone && len(r.record) == 0; alone && string(r.record) == `\.` {
				return nil, r.endOfData()
			}
			r.addField(r.record[start:], quoted)
			return r.fields, nil
		}
		if len(r.record) > r.maxBytes || len(r.fields) > maxCopyFields {
			return nil, r.checkSize(int64(len(r.record)))
		}
	}
}

// endOfData refuses anything after the end marker, which would otherwise be lost in silence.
func (r *recordReader) endOfData() error {
	_, err := r.input.Peek(1)
	if err == nil {
		return errors.New(`there is more data after \., which marks the end`)
	}
	return err
}

func (r *recordReader) comesNext(b byte) bool {
	next, _ := r.input.Peek(1)
	return len(next) == 1 && next[0] == b
}

func (r *recordReader) addField(field []byte, quoted bool) {
	switch {
	case !quoted && string(field) == r.null:
		field = nil
	case len(field) == 0:
		field = []byte{}
	case !r.csv && bytes.IndexByte(field, '\\') >= 0:
		field = []byte(lexer.Unescape(string(field)))
	}
	r.fields = append(r.fields, field)
}
