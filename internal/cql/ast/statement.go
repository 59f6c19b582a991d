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

// CreateTable is CREATE [PERSISTENT] TABLE. The parser has checked that names
// differ, and that a persistent table, and no other, has its first column for a key.
type CreateTable struct {
	At
	Name        Name
	Persistent  bool
	IfNotExists bool
	Columns     []tuple.Column
	Options     Options
}

// CreateStream is CREATE STREAM Name [(Columns)] [Options] AS Select.
type CreateStream struct {
	At
	Name        Name
	IfNotExists bool
	Columns     []Name
	Options     Options
	Select      *Select
}

// Alter is ALTER TABLE Name Options.
type Alter struct {
	At
	Name    Name
	Options Options
}

// Options are the settings of a stream. What a statement does not mention is zero.
type Options struct {
	At
	Capacity  int64 // bytes
	Overload  Overload
	Archive   Archive
	Retention time.Duration // ARCHIVED FOR
}

// Overload is what follows ON OVERLOAD.
type Overload uint8

// The overload policies.
const (
	Block Overload = iota + 1
	DropRows
	KeepCounts
	KeepSample
)

// Archive is ARCHIVED or NOT ARCHIVED.
type Archive uint8

// The archive settings.
const (
	Archived Archive = iota + 1
	NotArchived
)

// Drop is DROP TABLE or DROP STREAM.
type Drop struct {
	At
	Name     Name
	Stream   bool
	IfExists bool
}

// Insert is INSERT INTO Table [(Columns)], then VALUES Rows or a Select.
type Insert struct {
	At
	Table   Name
	Columns []Name
	Rows    []Row
	Select  *Select // nil if there are Rows
	Replace bool    // ON DUPLICATE KEY UPDATE
}

// Row is one bracket of VALUES.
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

// Explain is EXPLAIN Select.
type Explain struct {
	At
	Select *Select
	Stream bool // the query follows CREATE STREAM name AS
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
func (*Alter) statement()        {}
func (*Drop) statement()         {}
func (*Insert) statement()       {}
func (*Update) statement()       {}
func (*Delete) statement()       {}
func (*Show) statement()         {}
func (*Explain) statement()      {}
func (*Register) statement()     {}
func (*Unregister) statement()   {}
