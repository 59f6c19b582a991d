package cql_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/aggregate"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/testing/compat"
	"github.com/hwcache/hwcache/tuple"
)

// specialForms lists the functions that the planner handles itself, with their number of arguments.
var specialForms = map[string]int{"now": 0, "wtime": 0, "coalesce": 2, "ifnull": 2, "iif": 3}

func TestReleasedFunctions(t *testing.T) {
	var facts []string
	for _, f := range function.Standard() {
		params := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%v", f.Params), "[]"), "null", "any")
		if f.Variadic {
			params += " ..."
		}
		facts = append(facts, fmt.Sprintf("function %s(%s) gives %s", f.Name, strings.ReplaceAll(params, " ", ", "), f.Result))
	}

	// The other signatures are found by trial, on columns that are named after their types.
	w := newWorld(t, "create table T (integer int, real real, boolean bool, time tstamp, varchar text)",
		"create persistent table P (prefix text primary key, integer int)")
	try := func(kind, expression string) {
		if q, err := w.plan("select "+expression+" from T", cql.Options{}); err == nil {
			facts = append(facts, fmt.Sprintf("%s %s gives %s", kind, expression, q.Schema().Column(0).Type))
		}
	}
	columns := []string{"integer", "real", "boolean", "time", "varchar"}
	for _, x := range columns {
		for _, f := range aggregate.Standard() {
			for _, args := range []string{"*", x, "distinct " + x, x + ", 1", x + ", 1, integer"} {
				try("aggregate", f.Name+"("+args+")")
			}
		}
		for name, count := range specialForms {
			try("function", name+"("+strings.Join([]string{"boolean", x, x}[3-count:], ", ")+")")
		}
		for to := tuple.Int; to <= tuple.String; to++ {
			try("cast", x+"::"+to.String())
		}
		for _, y := range columns {
			for _, operator := range []string{"+", "-", "*", "/", "%", "=", "<", "and"} {
				try("operator", x+" "+operator+" "+y)
			}
		}
	}
	try("function", "wtime(*)")
	try("function", "longest_prefix(P.integer, varchar)")
	compat.Hold(t, "testdata/released/functions.txt", facts)
}

func TestManualListsEveryFunction(t *testing.T) {
	var manual string
	for _, page := range []string{"cql-queries.md", "cql-summaries.md"} {
		text, err := os.ReadFile("../../../docs/reference/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual += string(text)
	}
	var names []string
	for _, f := range function.Standard() {
		if !f.Operator && len(f.Name) > 1 {
			names = append(names, f.Name)
		}
	}
	for _, f := range aggregate.Standard() {
		names = append(names, f.Name)
	}
	for _, name := range slices.Compact(names) {
		if !strings.Contains(manual, "`"+name+"(") && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}

// An existing standard name stands in for one that a later release adds after an embedder has already used it.
func TestOwnFunctionsHideStandardOnes(t *testing.T) {
	options := cql.Options{Aggregates: []aggregate.Func{{Name: "abs", Bind: aggregate.Standard()[0].Bind}}} // count
	for _, name := range []string{"floor", "sum", "coalesce", "epoch", "masklen"} {
		options.Functions = append(options.Functions, function.Pure(name, tuple.String, func([]tuple.Value) (tuple.Value, error) {
			return tuple.StringValue("own"), nil
		}, tuple.Real))
	}
	w := numbered(t, 1)
	for text, want := range map[string]string{
		"select floor(n), sum(n), coalesce(n) from S": "own | own | own ",
		"select abs(n) from S":                        "1 ",
		"select time, longest_prefix(P.m, k) from S":  "1767607200 | NULL ",
	} {
		if got := w.answer(t, text, options); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
