package ast

import (
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// A Statement is a *[Select] or a pointer to one of the statements in this file.
type Statement interface {
	Node
	statement()
}

// CreateTable is CREATE [PERSISTENT] TABLE. The parser has checked that the columns' names differ,
// and that its first columns are a key if and only if the table is persistent.
type CreateTable struct {
	At
	Name        Name
	Persistent  bool
	IfNotExists bool
	Columns     []tuple.Column
	KeyColumns  int // as in [tuple.Table]
	Options     Options
}

// CreateStream is CREATE [OR REPLACE] STREAM Name [(Columns)] [Options] AS Select.
type CreateStream struct {
	At
	Name        Name
	IfNotExists bool
	Replace     bool
	Columns     []Name
	Options     Options
	Select      *Select
}

// CreateView is CREATE [OR REPLACE] VIEW Name [(Columns)] AS Select.
type CreateView struct {
	At
	With
	IfNotExists, Replace bool
}

// Alter is ALTER TABLE Name Options.
type Alter struct {
	At
	Name    Name
	Options Options
}

// AddColumns is ALTER TABLE Name ADD COLUMN ..., ... The parser has checked that no column needs a value.
type AddColumns struct {
	At
	Name      Name
	Additions []Addition
}

// Addition is ADD COLUMN [IF NOT EXISTS] Column.
type Addition struct {
	Column      tuple.Column
	IfNotExists bool
}

// Options are the settings of a stream. What a statement does not mention is zero.
type Options struct {
	At
	Capacity  int64 // bytes
	Overload  Overload
	Archive   Archive
	Retention time.Duration // ARCHIVED FOR
	Time      string        // the column after TIME
	Lateness  time.Duration // It counts, even if it is zero, whenever Time is set.
}

// Overload is what follows ON OVERLOAD.
type Overload uint8

// The overload policies.
const (
	Block Overload = iota + 1
	DropRows
	KeepCounts
	KeepSample
	KeepHistogram
	KeepWavelet
)

// Archive is ARCHIVED or NOT ARCHIVED.
type Archive uint8

// The archive settings.
const (
	Archived Archive = iota + 1
	NotArchived
)

// Drop is DROP TABLE, DROP STREAM or DROP VIEW.
type Drop struct {
	At
	Name         Name
	Stream, View bool
	IfExists     bool
}

// Insert is INSERT INTO Table [(Columns)], then VALUES Rows or a Select.
type Insert struct {
	At
	Table    Name
	Columns  []Name
	Rows     []Row
	Select   *Select   // nil if there are Rows
	Replace  bool      // ON DUPLICATE KEY UPDATE
	Conflict *Conflict // may be nil
}

// Conflict is ON CONFLICT [(Key)] DO UPDATE SET Set [WHERE Where] or, if Set is empty, DO NOTHING.
type Conflict struct {
	At
	Key   []Name
	Set   []Assignment
	Where Expr // may be nil
}

// Row is one bracketed list in VALUES.
type Row struct {
	At
	Values []Expr
}

// Update is UPDATE Table SET Set [WHERE Where].
type Update struct {
	At
	Table Name
	Set   []Assignment
	Where Expr // may be nil
}

// Assignment is Column = Value. "c += x" arrives as "c = c + x".
type Assignment struct {
	Column Name
	Value  Expr
}

// Delete is DELETE FROM Table [WHERE Where].
type Delete struct {
	At
	Table Name
	Where Expr // may be nil
}

// Show is SHOW TABLE Table or, if that is left out, SHOW TABLES.
type Show struct {
	At
	Table Name
}

// Explain is EXPLAIN Select, or if that is nil, EXPLAIN STREAM Running.
type Explain struct {
	At
	Running Name // a named stream, or another continuous query
	Select  *Select
	Stream  bool // the query follows CREATE STREAM name AS
}

// Register is the original cache's REGISTER "Source" Host Port Service.
type Register struct {
	At
	Source  string // with line feeds for its carriage returns
	Host    string
	Port    uint16
	Service string
}

// Unregister is UNREGISTER and an automaton's name or number.
type Unregister struct {
	At
	Name Name
}

func (*Select) statement()       {}
func (*CreateTable) statement()  {}
func (*CreateStream) statement() {}
func (*CreateView) statement()   {}
func (*Alter) statement()        {}
func (*AddColumns) statement()   {}
func (*Drop) statement()         {}
func (*Insert) statement()       {}
func (*Update) statement()       {}
func (*Delete) statement()       {}
func (*Show) statement()         {}
func (*Explain) statement()      {}
func (*Register) statement()     {}
func (*Unregister) statement()   {}
