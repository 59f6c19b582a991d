package cache_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func ExampleFunction() {
	c, err := cache.Open(cache.Options{Functions: []cache.Function{{
		Name: "top_domain", Params: []tuple.Type{tuple.String}, Result: tuple.String,
		Call: func(args []tuple.Value) (tuple.Value, error) {
			host := args[0].Text()
			return tuple.StringValue(host[strings.LastIndexByte(host, '.')+1:]), nil
		},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	result, err := c.Exec(context.Background(), "select top_domain(?)", tuple.StringValue("www.example.org"))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Rows.Text(0, 0))
	// Output: org
}

// flagsSeen is the union of the bits of its rows.
type flagsSeen struct{ bits int64 }

func (f *flagsSeen) Add(args []tuple.Value) error {
	f.bits |= args[0].Int()
	return nil
}

func (f *flagsSeen) Merge(other cache.Accumulator) { f.bits |= other.(*flagsSeen).bits }
func (f *flagsSeen) Result() (tuple.Value, error)  { return tuple.IntValue(f.bits), nil }
func (f *flagsSeen) Bytes() int64                  { return 8 }

func ExampleAggregate() {
	c, err := cache.Open(cache.Options{Aggregates: []cache.Aggregate{{
		Name: "flags_seen", Params: []tuple.Type{tuple.Int}, Result: tuple.Int,
		New: func() cache.Accumulator { return new(flagsSeen) },
	}}})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	const script = `
		create table Segments (host varchar, flags integer);
		insert into Segments values ('a', 0x02), ('b', 0x02), ('a', 0x10), ('a', 0x11);
		select host, flags_seen(flags) from Segments group by host order by host`
	for statement, err := range c.Script("example", script) {
		if err == nil {
			_, err = statement.Run(context.Background(), nil, func(rows *tuple.Batch) error {
				for row := range rows.Len() {
					fmt.Printf("%s %#02x\n", rows.Text(row, 0), rows.Int(row, 1))
				}
				return nil
			})
		}
		if err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// a 0x13
	// b 0x02
}
