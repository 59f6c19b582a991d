package cache

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func TestSampleKeepsItsFraction(t *testing.T) {
	var numbers strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&numbers, ", (%d)", i/2)
	}
	c, _ := statementCache(t, Options{}, "create table T (k integer)", "insert into T values"+numbers.String()[1:])
	// Each range is four standard deviations to either side. A sample by key has both rows of a key or neither.
	wantRows(t, c, "select count(*) between 1830 and 2170, count(*) < 1.5 * count(distinct k) from T where sample(0.1)", nil, "true | true")
	wantRows(t, c, "select count(*) between 1760 and 2240, count(*) = 2 * count(distinct k) from T where sample(0.1, k)", nil, "true | true")
	wantRows(t, c, "select count(*) from T where sample(0.1, k) and not sample(0.2, k)", nil, "0")
}

// product is an accumulator that counts how many rows any of its kind has been given.
type product struct {
	value int64
	adds  *int
}

func (p *product) Add(args []tuple.Value) error {
	p.value *= int64(args[0].Real())
	*p.adds++
	return nil
}

func (p *product) Merge(other Accumulator)      { p.value *= other.(*product).value }
func (p *product) Result() (tuple.Value, error) { return tuple.IntValue(p.value), nil }
func (p *product) Bytes() int64                 { return p.value }

func TestOwnAggregateSlidesByMerging(t *testing.T) {
	adds := 0
	c, clock := statementCache(t, Options{QueryBytes: 1 << 20, Aggregates: []Aggregate{{
		Name: "Product", Params: []tuple.Type{tuple.Real}, Result: tuple.Int,
		New: func() Accumulator { return &product{1, &adds} },
	}}}, "create table T (n integer)", "create stream S as select product(n) as p from T [range 3 seconds slide 1 second]")
	for _, n := range []int64{2, 3, 5, 7} {
		if _, err := c.Exec(t.Context(), "insert into T values (?)", tuple.IntValue(n)); err != nil {
			t.Fatal(err)
		}
		clock.Add(time.Second)
		if err := c.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	wantRows(t, c, "select p from S", nil, "2", "6", "30", "105")
	if adds != 4 {
		t.Errorf("4 rows were added %d times", adds)
	}
	for cql, want := range map[string]string{
		"select product('x')":        "product takes the type real as argument 1, not varchar",
		"select product(1, 2)":       "product takes 1 argument, not 2",
		"select product(1000000000)": "1048576",
	} {
		if _, err := c.Exec(t.Context(), cql); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", cql, err, want)
		}
	}
}

func TestOwnFunctionFailsItsQuery(t *testing.T) {
	c, _ := statementCache(t, Options{Functions: []Function{{
		Name: "odd", Params: []tuple.Type{tuple.Int}, Result: tuple.Bool,
		Call: func(args []tuple.Value) (tuple.Value, error) {
			if args[0].Int() == 0 {
				return tuple.Value{}, errors.New("no zeros")
			}
			return args[0], nil
		},
	}}})
	wantRows(t, c, "select ODD(null)", nil, "NULL")
	for cql, want := range map[string]string{
		"select odd(0)": "query:1:8: no zeros",
		"select odd(1)": "query:1:8: odd returned the type integer, but declares boolean",
	} {
		if _, err := c.Exec(t.Context(), cql); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", cql, err, want)
		}
	}
}

func TestOpenRefusesBadFunctions(t *testing.T) {
	call := func([]tuple.Value) (tuple.Value, error) { return tuple.Value{}, nil }
	good := Function{Name: "f", Result: tuple.Int, Call: call}
	for i, test := range []struct {
		options Options
		want    string
	}{
		{Options{Functions: []Function{{Name: "a b", Result: tuple.Int, Call: call}}}, "cannot call"},
		{Options{Functions: []Function{{Name: "cast", Result: tuple.Int, Call: call}}}, "cannot call"},
		{Options{Functions: []Function{{Name: "f", Call: call}}}, "need a type"},
		{Options{Functions: []Function{{Name: "f", Result: tuple.Int}}}, "no code"},
		{Options{Functions: []Function{good, good}}, "twice"},
		{Options{Functions: []Function{good}, Aggregates: []Aggregate{{Name: "F", Result: tuple.Int}}}, "twice"},
	} {
		if _, err := Open(test.options); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%d: got %v, want %s", i, err, test.want)
		}
	}
}
