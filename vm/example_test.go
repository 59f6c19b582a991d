package vm_test

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// oneStream is a catalog of one table.
type oneStream struct{ table tuple.Table }

func (c oneStream) TableNames() []string { return []string{c.table.Name} }

func (c oneStream) Table(name string) (tuple.Table, bool) {
	return c.table, strings.EqualFold(name, c.table.Name)
}

// console is a host that prints what is sent, and has no tables.
type console struct{}

func (console) Now() tuple.Time                            { return 0 }
func (console) Table(int) vm.Table                         { return nil }
func (console) Publish(string, []tuple.Value) error        { return errors.ErrUnsupported }
func (console) PublishRow(string, *tuple.Batch, int) error { return errors.ErrUnsupported }
func (console) Print(text string)                          { fmt.Println(text) }

func (c console) SendElement(values []tuple.Value, _ bool) error { return c.Send(0, values) }

func (console) Send(_ tuple.Time, values []tuple.Value) error {
	_, err := fmt.Println(values)
	return err
}

func Example() {
	schema := tuple.NewSchema(tuple.Column{Name: "people", Type: tuple.Int})
	program, err := gapl.Compile("share.gapl", "subscribe p to Parties;\nbehavior { send(12 / p.people); }",
		oneStream{tuple.Table{Name: "Parties", Schema: schema}})
	if err != nil {
		panic(err)
	}
	rows := tuple.NewBatch(schema)
	for _, people := range []int64{3, 0, 4} {
		rows.SetInt(rows.Extend(1), 0, people)
	}

	m := vm.New(program, console{}, vm.Options{})
	if err := m.Init(); err != nil {
		panic(err)
	}
	for row := 0; row < rows.Len(); {
		if row, err = m.Run(0, rows, row, rows.Len()); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// [4]
	// share.gapl:2:20: division by zero
	//   behavior { send(12 / p.people); }
	//                      ^
	// [3]
}
