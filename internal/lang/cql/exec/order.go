package exec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
)

// An Order says in which order a running query tries some tests that a row must all pass: the conditions of a
// filter, or the look-ups of a join. The order changes no result, only how soon a row is rejected.
//
// Now and then the query takes a sample, in which it runs every test on every row and times it. The tests are
// then sorted by the time that they took for each row that they rejected.
type Order struct {
	title string
	tests []measuredTest // in the order in use

	sampled int // rows of the sample in hand
	resting int // rows to come before the next sample
	shown   atomic.Pointer[[]measuredTest]
}

type measuredTest struct {
	number       int // its place among the tests as they were given
	name         string
	rows, passed int
	spent        time.Duration
}

func (c *Context) newOrder(title string, names []string) *Order {
	o := &Order{title: title}
	for number, name := range names {
		o.tests = append(o.tests, measuredTest{number: number, name: name})
	}
	o.show()
	c.Orders = append(c.Orders, o)
	return o
}

// try runs the tests on some rows, and stops once none is left. It reports whether any is left.
//
// test runs one test, given by its number, on the rows that are left, and returns how many pass.
// If wholeSample is set, it must run on all the rows, including those that another test has rejected.
func (o *Order) try(rows int, test func(number int, wholeSample bool) (passed int, err error)) (anyLeft bool, err error) {
	if o.resting <= 0 {
		return o.sample(rows, test)
	}
	o.resting -= rows
	for i := range o.tests {
		if passed, err := test(o.tests[i].number, false); passed == 0 || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (o *Order) sample(rows int, test func(number int, wholeSample bool) (int, error)) (anyLeft bool, err error) {
	anyLeft = true
	for i := range o.tests {
		t, began := &o.tests[i], time.Now()
		passed, err := test(t.number, true)
		if err != nil {
			return false, err
		}
		t.rows, t.passed, t.spent = t.rows+rows, t.passed+passed, t.spent+time.Since(began)
		anyLeft = anyLeft && passed > 0
	}
	if o.sampled += rows; o.sampled >= sampleRows {
		o.sort()
	}
	return anyLeft, nil
}

func (o *Order) sort() {
	// The fractions are multiplied out, since a test may have rejected nothing.
	smallsort.Sort(o.tests, func(a, b measuredTest) int {
		return cmp.Compare(float64(a.spent+1)*float64(b.rows-b.passed), float64(b.spent+1)*float64(a.rows-a.passed))
	})
	o.show()
	for i, t := range o.tests {
		o.tests[i] = measuredTest{number: t.number, name: t.name}
	}
	o.sampled, o.resting = 0, o.sampled*restPerSample
}

func (o *Order) show() { o.shown.Store(new(slices.Clone(o.tests))) }

// String describes the order in use, and the last sample. Any goroutine may call it.
func (o *Order) String() string {
	var parts []string
	for _, t := range *o.shown.Load() {
		if t.rows > 0 {
			t.name += fmt.Sprintf(" (%d%% pass, %s a row)", 100*t.passed/t.rows, t.spent/time.Duration(t.rows))
		}
		parts = append(parts, t.name)
	}
	return o.title + " " + strings.Join(parts, ", then ")
}
