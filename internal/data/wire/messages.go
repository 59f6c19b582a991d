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
	CodeStale        = "stale"         // what a change was based on has changed since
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
	Proof    string `json:"proof,omitempty"` // the server's, in answer to prove

	Packed bool `json:"packed,omitempty"` // the server takes packed columns in typed batches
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

// AppendResult is Append for a Result, without a pass over its rows.
func AppendResult(b []byte, r *Result) []byte {
	b = AppendMap(b, 1+count(len(r.Columns) > 0)+count(len(r.Types) > 0)+count(len(r.Rows) > 0)+
		count(r.Cursor != 0)+count(!r.Time.IsZero())+count(len(r.Warnings) > 0))
	b = appendTexts(appendTexts(b, "columns", r.Columns), "types", r.Types)
	if len(r.Rows) > 0 {
		b = append(AppendText(b, "rows"), r.Rows...)
	}
	if r.Cursor != 0 {
		b = AppendUint(AppendText(b, "cursor"), r.Cursor)
	}
	b = AppendInt(AppendText(b, "changed"), r.Changed)
	if !r.Time.IsZero() {
		b = AppendTime(AppendText(b, "time"), tuple.TimeOf(r.Time))
	}
	return appendTexts(b, "warnings", r.Warnings)
}

// appendTexts appends a key and its list, unless that is empty.
func appendTexts(b []byte, key string, texts []string) []byte {
	if len(texts) > 0 {
		b = AppendArray(AppendText(b, key), len(texts))
	}
	for _, text := range texts {
		b = AppendText(b, text)
	}
	return b
}

// AppendChanged appends a Result that has only Changed and Time, as every insert's does.
func AppendChanged(b []byte, changed int64, t tuple.Time) []byte {
	if t == 0 {
		return AppendInt(append(b, "\x81\xa7changed"...), changed)
	}
	b = AppendInt(append(b, "\x82\xa7changed"...), changed)
	return AppendTime(append(b, "\xa4time"...), t)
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
	Changes  bool               `json:"changes,omitempty"`
	Typed    bool               `json:"typed,omitempty"`
	Params   msgpack.RawMessage `json:"params,omitempty"`
}

// Registered answers register.
type Registered struct {
	Name         string `json:"name"`
	Subscription uint64 `json:"subscription,omitempty"` // unless it is saved
}

// Subscribed answers subscribe. It has every key of Registered.
type Subscribed struct {
	Subscription uint64   `json:"subscription"`
	Name         string   `json:"name,omitempty"`
	Columns      []string `json:"columns,omitempty"`
	Types        []string `json:"types,omitempty"`
	Seq          uint64   `json:"seq,omitempty"` // of the next event; 0 if there is no ring to resume from
	Epoch        uint64   `json:"epoch,omitempty"`
	Resumed      bool     `json:"resumed"` // the events continue those before SubscribeOptions.From
}

// FeedOptions are the param of feed.
type FeedOptions struct {
	Tables []string `json:"tables,omitempty"`
	Live   bool     `json:"live,omitempty"`
}

// Feed answers feed.
type Feed struct {
	Feed uint64 `json:"feed"`
}
