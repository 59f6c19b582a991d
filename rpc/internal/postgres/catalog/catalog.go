// Package catalog answers selects from pg_catalog and information_schema, with which clients browse tables and columns.
//
// Such selects use much that CQL lacks: arrays, casts to regclass, functions in FROM, operators for regular
// expressions. So this package has a small interpreter of PostgreSQL's SELECT, with no fixed query texts. The
// parser (expr.go, select.go) makes closures, and tables.go fills the tables afresh for each run.
//
// Names and types are looked up only when a row needs them. So a select that asks about something which the cache
// never has, such as triggers, finds no rows whichever functions it would have called for them.
//
// Errors have the type [*lexer.Error]. Within the package they travel as panics.
package catalog

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// The limits of one select.
const (
	// Limit in bytes: The text of a select from the catalog. It is refused.
	maxTextBytes = 64 << 10
	// Limit in levels: Its nested expressions and selects. It is refused.
	maxDepth = 100
	// Limit in steps: The operators that it evaluates and the rows that it visits. It fails.
	maxSteps = 50_000_000
	// Limit in bytes: All the rows and values that it makes. It fails.
	maxBytes = 64 << 20
	// Limit in columns: Its columns. It fails.
	maxColumns = 2000
)

// The SQLSTATE codes.
const (
	featureNotSupported  = "0A000"
	cardinalityViolation = "21000"
	dataException        = "22000"
	undefinedColumn      = "42703"
	undefinedObject      = "42704"
	undefinedFunction    = "42883"
	undefinedTable       = "42P01"
	programLimitExceeded = "54000"
)

// A Host is what the catalog describes: a cache, as one connection sees it.
type Host struct {
	Database, User string
	Process        int64
	Admin          bool
	Settings       map[string]string // by their names in lower case
	Set            func(name, value string, local bool) error
	Relations      func(context.Context) ([]Relation, error)
	Budget         *accountant.Budget
}

// A Relation is a table or a view. The schema of a view is nil if it is not known.
type Relation struct {
	tuple.Table
	IsView      bool
	Rows, Bytes int64
}

// Concerns reports whether the statement that starts at a token is one for this package: a
// select that reads the catalog's tables, or one that reads none and asks about the connection.
func Concerns(s lexer.Scanner) bool {
	if !s.Is("select", "with", "(") {
		return false
	}
	readsTables, asks := false, false
	for ; s.Kind != lexer.End; s.Next() {
		next := s.Peek()
		if s.Is("from", "join") || readsTables && s.Is(",") {
			for next.Take("(") {
			}
			after := next.Peek()
			_, known := definitions()[next.Value()]
			if next.IsName() && (known || isSystemSchema(next.Value()) && after.Is(".")) {
				return true
			}
			readsTables = true
		} else if s.Kind == lexer.Word {
			word := s.Value()
			asks = asks || sessionWords[word] || next.Is("(") && (strings.HasPrefix(word, "pg_") || systemFunctions[word] != nil)
		}
	}
	return asks && !readsTables
}

func isSystemSchema(name string) bool { return name == "pg_catalog" || name == "information_schema" }

// A Query is a parsed select.
type Query struct {
	Params int // the greatest n of any $n
	root   *query
}

// Parse reads the select that runs from a token to the end of its source.
func Parse(s lexer.Scanner) (_ *Query, err error) {
	defer catch(&err)
	if size := len(s.Source) - s.Start; size > maxTextBytes {
		fail(s.Start, programLimitExceeded, "a select from the catalog may have %d bytes, and this has %d", maxTextBytes, size)
	}
	p := &parser{Scanner: s}
	root := p.query()
	if p.Kind != lexer.End {
		panic(abort{p.Expected("the end of the select")})
	}
	return &Query{p.params, root}, nil
}

// Show returns the query for SHOW name.
func Show(name string) *Query {
	text := "SELECT current_setting(" + lexer.Quote("'", name) + ") AS " + lexer.Quote(`"`, name)
	if name == "all" {
		text = "SELECT name, setting, short_desc AS description FROM pg_settings ORDER BY 1"
	}
	return &Query{root: (&parser{Scanner: lexer.New(text, 0)}).query()}
}

// Describe returns the query's columns, and fills in the types of parameters that are Null.
// It finds them by a trial run, in which every table has one row of default values.
func (q *Query) Describe(host Host, params []tuple.Type) (_ *tuple.Schema, err error) {
	r := newRun(context.Background(), host)
	defer r.account.Close()
	defer catch(&err)
	r.trial, r.paramTypes = true, params
	for _, t := range params {
		r.params = append(r.params, map[tuple.Type]value{tuple.Int: int64(0), tuple.Bool: false, tuple.String: ""}[t])
	}
	return schemaOf(q.root.run(&scope{run: r})), nil
}

// Run passes all the query's rows to emit, in one batch.
func (q *Query) Run(ctx context.Context, host Host, params []tuple.Value, emit func(*tuple.Batch) error) (err error) {
	r := newRun(ctx, host)
	defer r.account.Close()
	defer catch(&err)
	for _, param := range params {
		r.params = append(r.params, fromTuple(param))
	}
	result := q.root.run(&scope{run: r})
	rows := tuple.NewBatch(schemaOf(result))
	rows.Extend(len(result.rows))
	for i, row := range result.rows {
		for column, v := range row {
			cell := toTuple(v, rows.Schema().Column(column).Type)
			r.allocate(len(cell.Text()))
			rows.Set(i, column, cell)
		}
	}
	return emit(rows)
}

// schemaOf gives each column the type of its values, or text if they have none or several.
func schemaOf(t *table) *tuple.Schema {
	columns := make([]tuple.Column, len(t.columns))
	for i, name := range t.columns {
		c := tuple.Column{Name: name, Nullable: true}
		for _, row := range t.rows {
			if found := typeOf(row[i]); c.Type == tuple.Null {
				c.Type = found
			} else if found != c.Type && found != tuple.Null {
				c.Type = tuple.String
			}
		}
		if c.Type == tuple.Null {
			c.Type = tuple.String
		}
		columns[i] = c
	}
	return tuple.NewSchema(columns...)
}

// A run is one evaluation of a query.
type run struct {
	Host
	ctx    context.Context
	params []value

	trial      bool         // see [Query.Describe]
	paramTypes []tuple.Type // only in a trial

	tables    map[string]*table
	patterns  map[string]*regexp.Regexp
	relations []relation // nil until they are needed
	offset    int        // of what was last evaluated, for errors

	steps, bytes, granted int64
	account               accountant.Account
}

func newRun(ctx context.Context, host Host) *run {
	r := &run{Host: host, ctx: ctx, tables: map[string]*table{}, patterns: map[string]*regexp.Regexp{}}
	r.account.Budget, r.account.Kind = host.Budget, accountant.Queries
	return r
}

// spend counts work, and notices when the run is canceled.
func (r *run) spend(steps int) {
	const betweenChecks = 1 << 12
	before := r.steps
	if r.steps += int64(steps); r.steps > maxSteps {
		r.fail(programLimitExceeded, "a select from the catalog may take %d steps, and this needs more", maxSteps)
	}
	if before/betweenChecks != r.steps/betweenChecks {
		check(context.Cause(r.ctx))
	}
}

func (r *run) allocate(bytes int) {
	if r.bytes += int64(bytes); r.bytes > maxBytes {
		r.fail(programLimitExceeded, "a select from the catalog may take %d bytes, and this needs more", maxBytes)
	}
	if r.bytes > r.granted {
		var err error
		r.granted, err = r.account.Resize(r.bytes)
		check(err)
	}
}

// An abort is the panic that carries an error to [catch].
type abort struct{ err error }

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func fail(offset int, code, format string, args ...any) {
	panic(abort{&lexer.Error{Code: code, Message: fmt.Sprintf(format, args...), Offset: offset}})
}

func (r *run) fail(code, format string, args ...any) { fail(r.offset, code, format, args...) }

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case abort:
		*err = cause.err
	default:
		panic(cause)
	}
}
