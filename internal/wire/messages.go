package wire

import (
	"fmt"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/tuple"
)

// The codes of errors.
const (
	CodeFailed       = "failed"        // the cache refused or could not do it, and no other code says why
	CodeRequest      = "request"       // the frame, the method or its params are wrong
	CodeDenied       = "denied"        // the token does not allow it
	CodeNotFound     = "not_found"     // no table or automaton has the name
	CodeDuplicateKey = "duplicate_key" // a persistent table has the key already
	CodeStorage      = "storage"       // the disk did not take a write
	CodeLimit        = "limit"         // a request or a result is too large, and always will be
	CodeQuota        = "quota"         // too much is open; it may work later
	CodeContinuous   = "continuous"    // the select is one to subscribe to
	CodeCanceled     = "canceled"      // the client canceled it
	CodeStalled      = "stalled"       // the client stopped reading
	CodeShutdown     = "shutdown"      // the server is stopping
)

// Error is the error of a response, and the reason why a subscription or a connection ends.
type Error struct {
	Code     string    `json:"code"`
	Message  string    `json:"message"` // complete, with the position if there is one
	Position *Position `json:"position,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error with a code.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Position holds the parts of an error at a place in source text. It converts to and from a diag.Error.
type Position struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Excerpt string `json:"excerpt"`
}

// Greeting answers auth and ping.
type Greeting struct {
	Protocol int    `json:"protocol"`
	Role     string `json:"role"`
}

// Result answers exec, query, fetch, insert and upsert.
type Result struct {
	Columns  []string           `json:"columns,omitempty"`
	Types    []string           `json:"types,omitempty"`
	Rows     msgpack.RawMessage `json:"rows,omitempty"`
	Cursor   uint64             `json:"cursor,omitempty"` // what to fetch the next rows from
	Changed  int64              `json:"changed"`
	Time     time.Time          `json:"time,omitempty"`
	Warnings []string           `json:"warnings,omitempty"`
}

// AppendChanged appends a Result that has only Changed and Time, as every insert's does.
func AppendChanged(b []byte, changed int64, t tuple.Time) []byte {
	if t == 0 {
		return AppendInt(append(b, "\x81\xa7changed"...), changed)
	}
	b = AppendInt(append(b, "\x82\xa7changed"...), changed)
	return AppendTime(append(b, "\xa4time"...), t)
}

// Describe returns the names and the types of a schema's columns.
func Describe(schema *tuple.Schema) (names, types []string) {
	for _, column := range schema.Columns() {
		names, types = append(names, column.Name), append(types, column.Type.String())
	}
	return names, types
}

// TypeNamed is the inverse of tuple.Type.String. An unknown name gives tuple.Null.
func TypeNamed(name string) tuple.Type {
	typ := tuple.String
	for typ > tuple.Null && typ.String() != name {
		typ--
	}
	return typ
}

// QueryOptions are the last param of query.
type QueryOptions struct {
	Typed bool `json:"typed,omitempty"`
}

// Prepared answers prepare.
type Prepared struct {
	Statement  uint64 `json:"statement"`
	Kind       string `json:"kind"`
	Params     int    `json:"params"`
	ReadOnly   bool   `json:"read_only"`
	Continuous bool   `json:"continuous"`
}

// RegisterOptions are the last param of register.
type RegisterOptions struct {
	Name       string `json:"name,omitempty"`
	File       string `json:"file,omitempty"`
	Save       bool   `json:"save,omitempty"`
	FromOldest bool   `json:"from_oldest,omitempty"`
}

// SubscribeOptions are the last param of subscribe.
type SubscribeOptions struct {
	From     uint64             `json:"from,omitempty"`
	Epoch    uint64             `json:"epoch,omitempty"`
	Snapshot bool               `json:"snapshot,omitempty"`
	Typed    bool               `json:"typed,omitempty"`
	Params   msgpack.RawMessage `json:"params,omitempty"`
}

// Subscribed answers subscribe and register.
type Subscribed struct {
	Subscription uint64   `json:"subscription,omitempty"`
	Name         string   `json:"name,omitempty"`
	Columns      []string `json:"columns,omitempty"`
	Types        []string `json:"types,omitempty"`
	Seq          uint64   `json:"seq,omitempty"` // of the next event; 0 if there is no ring to resume from
	Epoch        uint64   `json:"epoch,omitempty"`
}

// FeedOptions are the param of feed.
type FeedOptions struct {
	Tables []string `json:"tables,omitempty"`
	Live   bool     `json:"live,omitempty"`
}

// Table answers table.
type Table struct {
	Name       string   `json:"name"`
	Persistent bool     `json:"persistent"`
	Columns    []Column `json:"columns"`
}

// Column is one column of a Table.
type Column struct {
	Name     string             `json:"name"`
	Type     string             `json:"type"`
	Alias    string             `json:"alias,omitempty"`
	Nullable bool               `json:"nullable,omitempty"`
	Default  msgpack.RawMessage `json:"default,omitempty"`
}

// TableOf returns a table's definition as a message.
func TableOf(table tuple.Table) Table {
	message := Table{Name: table.Name, Persistent: table.Persistent, Columns: []Column{}}
	for _, c := range table.Schema.Columns() {
		column := Column{Name: c.Name, Type: c.Type.String(), Alias: c.Alias, Nullable: c.Nullable}
		if !c.Default.IsNull() {
			column.Default = AppendValue(nil, c.Default)
		}
		message.Columns = append(message.Columns, column)
	}
	return message
}

// Definition is the inverse of TableOf.
func (t Table) Definition() tuple.Table {
	columns := make([]tuple.Column, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = tuple.Column{Name: c.Name, Type: TypeNamed(c.Type), Alias: c.Alias, Nullable: c.Nullable,
			Default: NewDecoder(c.Default).borrowValue()}
	}
	return tuple.Table{Name: t.Name, Persistent: t.Persistent, Schema: tuple.NewSchema(columns...)}
}

// Feed answers feed.
type Feed struct {
	Feed uint64 `json:"feed"`
}
