package rowfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Decoder makes rows of separate messages, such as MQTT's. A message is a JSON object, an array of those, or a bare
// value. Cells are converted as a file's are. A message affects no other, except that its dates may show
// which of the day and the month comes first in its topic. A Decoder is not safe for concurrent use.
type Decoder struct {
	r           *Reader // converts the cells
	topicColumn int     // or ignored
	bareColumn  int     // takes a bare value, or is ignored

	path    []byte              // of the current key, with pathSeparator between its levels
	targets map[string]keyMatch // by path
	found   []candidate         // for each column, and last for the row's own time
	lists   []cell              // the arrays of objects that no column takes

	dateOrders map[string]dateOrder // by topic, for those that have shown one
}

// A keyMatch is the column that a key fills.
type keyMatch struct {
	column int
	rank   rank
}

// A rank decides between two keys that name one column.
type rank uint8

const (
	unmatched rank = iota
	byInnerName
	byPath
)

type candidate struct {
	cell  cell
	rank  rank
	twice bool // another key of that rank names the column too
}

var errNoColumn = errors.New("no key names a column of the table")

// NewDecoder returns a decoder for a table. Times that name no zone are in the given location.
func NewDecoder(table tuple.Table, location *time.Location) *Decoder {
	r := &Reader{in: &input{err: io.EOF, isRequest: true, onlyUTF8: true}, times: timeParser{location: location}}
	r.setTable(table)
	d := &Decoder{r: r, topicColumn: r.columnFor("topic"), targets: map[string]keyMatch{}, found: make([]candidate, len(r.columns)+1)}
	d.bareColumn, d.dateOrders = d.findBareColumn(), map[string]dateOrder{}
	return d
}

// findBareColumn returns the column named value, or else the only one that needs a value, or else the only one there is.
func (d *Decoder) findBareColumn() int {
	var all, required []int
	for i, column := range d.r.columns {
		if strings.EqualFold(column.Name, "value") {
			return i
		}
		if i != d.topicColumn {
			if all = append(all, i); column.Required() {
				required = append(required, i)
			}
		}
	}
	switch {
	case len(required) == 1:
		return required[0]
	case len(all) == 1:
		return all[0]
	default:
		return ignored
	}
}

// Append adds the rows of a message to a batch of the table's, and returns why any are bad. The
// good rows of an array are added all the same. A topic that is not empty fills the column of that name.
func (d *Decoder) Append(rows *tuple.Batch, topic, message []byte) error {
	if len(topic) > 0 { // Each sensor has its own way to write a date.
		d.r.times.order = d.dateOrders[string(topic)]
		defer d.noteDateOrder(topic, d.r.times.order)
	}
	message = bytes.TrimSpace(bytes.TrimPrefix(message, byteOrderMark))
	in := d.r.in
	in.buf = message
	if len(message) > 0 && message[0] != '{' && message[0] != '[' {
		return d.appendBare(rows, topic)
	}
	before := rows.Len()
	end, bad, err := d.appendJSON(rows, topic, 0)
	if err == nil && end < len(message) {
		err = unexpected(in, skipSpace(message, end), "the end of the message")
	}
	if err != nil {
		truncate(rows, before)
		return withoutPlace(err)
	}
	return bad
}

// Limit in topics: Those whose order of day and month one MQTT source learns. The others' dates must show their order, or are set aside.
const maxDateOrders = 4096

func (d *Decoder) noteDateOrder(topic []byte, before dateOrder) {
	if order := d.r.times.order; order != before && len(d.dateOrders) < maxDateOrders {
		d.dateOrders[string(topic)] = order
	}
}

var byteOrderMark = []byte("\ufeff")

func truncate(rows *tuple.Batch, n int) {
	if rows.Len() > n {
		*rows = *rows.Slice(0, n)
	}
}

// withoutPlace drops an error's line and excerpt, since the caller keeps the text itself.
func withoutPlace(err error) error {
	if located, ok := errors.AsType[*diag.Error](err); ok {
		return errors.New(located.Message)
	}
	return err
}

func (d *Decoder) appendBare(rows *tuple.Batch, topic []byte) error {
	if d.bareColumn == ignored {
		return errors.New("this is not a JSON object, and a bare value needs a column named value")
	}
	in := d.r.in
	whole, quoted := cell{end: int32(len(in.buf)), kind: jsonBare}, cell{}
	if in.buf[0] == '"' {
		if end, err := scanString(in, 0, &quoted); err == nil && end == len(in.buf) {
			whole = quoted
		}
	}
	clear(d.found)
	d.found[d.bareColumn] = candidate{cell: whole, rank: byPath}
	return d.appendFound(rows, topic)
}

// appendJSON adds the rows of the object or the array at offset i. It returns the offset
// after that, why a row was left out if one was, and an error if the text is malformed.
func (d *Decoder) appendJSON(rows *tuple.Batch, topic []byte, i int) (end int, bad, err error) {
	in := d.r.in
	if i < len(in.buf) && in.buf[i] == '[' {
		return d.appendArray(rows, topic, i)
	}
	clear(d.found)
	d.path, d.lists = d.path[:0], d.lists[:0]
	if end, err = d.scanObject(i, 0); err != nil {
		return 0, nil, err
	}
	before, outerKeys := rows.Len(), d.keysFound()
	if bad = d.appendFound(rows, topic); len(d.lists) != 1 || i != 0 {
		return end, bad, nil
	}
	// It may be an envelope, such as {"count": 2, "data": [...]}, even one with a key that fits a column.
	list := int(d.lists[0].start)
	if bad == nil && d.keysAt(skipSpace(in.buf, list+1)) <= outerKeys {
		return end, nil, nil
	}
	truncate(rows, before)
	_, inner, err := d.appendArray(rows, topic, list)
	if bad == nil && rows.Len() > before {
		return end, cmp.Or(err, inner), nil
	} else if bad == nil { // The list has no good row, so the object is one after all.
		d.keysAt(0)
		return end, d.appendFound(rows, topic), nil
	}
	if err == nil && (inner == nil && errors.Is(bad, errNoColumn) || rows.Len() > before) {
		bad = inner
	}
	return end, bad, nil
}

// keysFound counts the columns for which the object that was scanned last has a key.
func (d *Decoder) keysFound() (n int) {
	for i := range d.found {
		if d.found[i].rank != unmatched {
			n++
		}
	}
	return n
}

// keysAt scans the object at an offset, and returns its keysFound.
func (d *Decoder) keysAt(i int) int {
	clear(d.found)
	d.path = d.path[:0]
	if _, err := d.scanObject(i, 0); err != nil {
		return 0
	}
	return d.keysFound()
}

func (d *Decoder) appendArray(rows *tuple.Batch, topic []byte, i int) (end int, bad, err error) {
	in, count, failed := d.r.in, 0, 0
	for i = skipSpace(in.buf, i+1); i == len(in.buf) || in.buf[i] != ']'; count++ {
		if i == len(in.buf) || in.buf[i] != '{' {
			return 0, nil, unexpected(in, i, "an object")
		}
		var cause error
		if i, cause, err = d.appendJSON(rows, topic, i); err != nil {
			return 0, nil, err
		}
		if cause != nil {
			if failed++; failed == 1 {
				bad = fmt.Errorf("element %d: %w", count+1, cause)
			}
		}
		if i, err = afterComma(in, i, ']'); err != nil {
			return 0, nil, err
		}
	}
	if failed > 1 {
		bad = fmt.Errorf("%w; and %d more are bad", bad, failed-1)
	}
	return i + 1, bad, nil
}

// afterComma returns the offset of the next member of an object or an array, or of its closing bracket.
func afterComma(in *input, i int, closer byte) (int, error) {
	switch i = skipSpace(in.buf, i); {
	case i < len(in.buf) && in.buf[i] == ',':
		return skipSpace(in.buf, i+1), nil
	case i < len(in.buf) && in.buf[i] == closer:
		return i, nil
	default:
		return 0, unexpected(in, i, fmt.Sprintf("',' or '%c'", closer))
	}
}

// scanObject notes the cells of the object at offset i, and of those within it, and returns the offset after it.
func (d *Decoder) scanObject(i, depth int) (_ int, err error) {
	in, prefix := d.r.in, len(d.path)
	if i == len(in.buf) || in.buf[i] != '{' {
		return 0, unexpected(in, i, "an object")
	}
	for i = skipSpace(in.buf, i+1); i == len(in.buf) || in.buf[i] != '}'; {
		var key, value cell
		if i == len(in.buf) || in.buf[i] != '"' {
			return 0, unexpected(in, i, "a key in double quotes")
		}
		if i, err = scanString(in, i, &key); err != nil {
			return 0, err
		}
		if i = skipSpace(in.buf, i); i == len(in.buf) || in.buf[i] != ':' {
			return 0, unexpected(in, i, "':'")
		}
		if i, err = scanValue(in, skipSpace(in.buf, i+1), &value); err != nil {
			return 0, err
		}
		d.path = append(d.path[:prefix], in.buf[key.start:key.end]...)
		if err := d.note(&key, value, depth); err != nil {
			return 0, err
		}
		if i, err = afterComma(in, i, '}'); err != nil {
			return 0, err
		}
	}
	return i + 1, nil
}

func (d *Decoder) note(key *cell, value cell, depth int) error {
	buf, match := d.r.in.buf, d.match(key, depth)
	isNested := value.kind == jsonNested
	isObject := isNested && buf[value.start] == '{'
	// Tasmota's {"ENERGY": {...}} is not meant for a column of numbers that happens to be called energy.
	if isObject && match.column >= 0 && match.column < len(d.r.columns) && d.r.columns[match.column].Type != tuple.String {
		match.rank = unmatched
	}
	if match.rank != unmatched {
		if best := &d.found[match.column]; match.rank > best.rank {
			*best = candidate{cell: value, rank: match.rank}
		} else if match.rank == best.rank {
			best.twice = true
		}
	}
	switch {
	case isObject && depth < maxKeyDepth:
		d.path = append(d.path, pathSeparator)
		_, err := d.scanObject(int(value.start), depth+1)
		return err
	case isNested && !isObject && match.rank == unmatched && opensRows(buf, int(value.start)):
		d.lists = append(d.lists, value)
	}
	return nil
}

// pathSeparator cannot be in a key as it is written, so no two paths are the same text.
const pathSeparator = '\n'

// match returns the column for the key that ends d.path.
func (d *Decoder) match(key *cell, depth int) keyMatch {
	if match, ok := d.targets[string(d.path)]; ok {
		return match
	}
	if len(d.path) > maxKeyBytes {
		return keyMatch{column: ignored}
	}
	r, name := d.r, d.r.in.fieldName(key)
	path := name
	if depth > 0 {
		path = strings.ReplaceAll(string(d.path), string(pathSeparator), "_")
	}
	match := keyMatch{d.columnFor(path), byPath}
	if match.column == ignored && r.table.Time == tuple.RowTime && tuple.NamesRowTime(path) {
		match.column = len(r.columns)
	}
	if match.column == ignored {
		match = keyMatch{d.columnFor(name), byInnerName}
	}
	if match.column == ignored {
		match.rank = unmatched
	}
	if len(d.targets) == maxFields {
		clear(d.targets)
	}
	d.targets[string(d.path)] = match
	return match
}

func (d *Decoder) columnFor(name string) int {
	if column := d.r.columnFor(name); column != ignored {
		return column
	}
	if column, ok := d.r.normalized[normalizeName(name)]; ok {
		return column
	}
	return ignored
}

// appendFound adds a row of the cells that have been found.
func (d *Decoder) appendFound(rows *tuple.Batch, topic []byte) error {
	d.r.records++
	row := rows.Extend(1)
	err := d.fill(rows, row, topic)
	if err != nil {
		truncate(rows, row)
	}
	return err
}

func (d *Decoder) fill(rows *tuple.Batch, row int, topic []byte) error {
	r, filled, missing := d.r, 0, ""
	for i := range r.columns {
		column, found := &r.columns[i], &d.found[i]
		switch {
		case i == d.topicColumn && len(topic) > 0 && column.Type == tuple.String:
			rows.SetText(row, i, string(topic))
		case found.rank == unmatched && !column.Required():
			rows.Set(row, i, column.Default)
		case found.rank == unmatched:
			missing = column.Name
		case found.twice:
			return fmt.Errorf("several keys are called %s; name the column after the whole path of one, as in outer_%[1]s", output.Printable(column.Name))
		default:
			if err := d.set(rows, row, i, &found.cell); err != nil {
				return fmt.Errorf("column %s: %w", output.Printable(column.Name), err)
			}
			filled++
		}
	}
	switch ownTime := &d.found[len(r.columns)]; {
	case filled == 0 && (len(r.columns) > 1 || d.topicColumn == ignored || len(topic) == 0):
		return errNoColumn
	case missing != "":
		return fmt.Errorf("there is no value for column %s, which has no default and is not declared NULL", output.Printable(missing))
	case ownTime.rank != unmatched:
		text := r.textOf(&ownTime.cell)
		t, err := r.times.parse(text)
		rows.SetTime(row, t)
		return explainTime(text, err)
	default:
		return nil
	}
}

// switchWords are what devices send for a boolean.
var switchWords = map[string]bool{"on": true, "off": false, "online": true, "offline": false}

func (d *Decoder) set(rows *tuple.Batch, row, column int, c *cell) error {
	f := field{column: column, typ: d.r.columns[column].Type, mark: '.'}
	if f.typ == tuple.Bool {
		if on, ok := switchWords[strings.ToLower(d.r.textOf(c))]; ok {
			rows.Set(row, column, tuple.BoolValue(on))
			return nil
		}
	}
	return d.r.setCell(rows, row, &f, c)
}
