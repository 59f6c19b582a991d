package tuple

// A Table is the definition of a stream or of a persistent table.
type Table struct {
	Name       string
	Schema     *Schema
	Persistent bool // holds one row for each value of its first column
}

// A Catalog tells a compiler which tables there are.
type Catalog interface {
	// Table finds a table by its name, in any case.
	Table(name string) (Table, bool)
	// TableNames lists the tables.
	TableNames() []string
}
