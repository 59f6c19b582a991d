package fleet

import (
	"context"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/tuple"
)

// sendsTable gets what a job's automata send, with the values as a JSON array.
var sendsTable = tuple.Table{Name: "Sends", Schema: tuple.NewSchema(
	tuple.Column{Name: "automaton", Type: tuple.String}, tuple.Column{Name: "message", Type: tuple.String})}

// A job is the automata and named streams that every partition runs. It does not change once it is loaded.
type job struct {
	name       string
	statements []statement
	automata   []cache.AutomatonSpec

	inputs  []layout      // the topics that it takes from the sites
	outputs []tuple.Table // the tables whose rows are published without being combined
	timed   []tuple.Table // the streams that have a TIME column
	splits  []*splitQuery
	results []tuple.Table // the tables that a collector fills

	removesRows  bool          // an automaton can remove a row from a persistent table
	reach        time.Duration // how far before a checkpoint its windows may begin
	unsavedState []string      // describes the state that only a replay from the start can rebuild
}

type statement struct {
	syntax.Statement
	split *splitQuery // nil unless it creates a stream that must be combined
}

// A splitQuery is a named stream whose partial results are combined by the collector.
type splitQuery struct {
	cql.Division
	stream tuple.Table
	kept   []int  // the columns of the query that the stream has
	label  string // names its partial results, and changes with its text
}

// declareStreams gives the standard streams the columns that imported ones have.
func declareStreams(ctx context.Context, c *cache.Cache) error {
	for _, table := range standard.All() {
		if !table.Persistent && table.Name != standard.Sys.Name {
			if err := c.Create(ctx, withOrigin(table)); err != nil {
				return err
			}
		}
	}
	return nil
}
