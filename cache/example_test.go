package cache_test

import (
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// An automaton wakes on each insert, and a query reads the same rows.
func Example() {
	ctx := context.Background()
	c, err := cache.Open(cache.Options{})
	check(err)
	defer c.Close()

	_, err = c.Exec(ctx, "create table Readings (room varchar, degrees real)")
	check(err)
	_, err = c.Register(ctx, cache.AutomatonSpec{
		Name: "frost",
		Source: `subscribe r to Readings;
			behavior { if (r.degrees < 3.0) send(r.room, r.degrees); }`,
		OnSend: func(sends []cache.Send) error {
			for _, send := range sends {
				fmt.Println(send.Automaton, send.Values)
			}
			return nil
		},
	})
	check(err)

	_, err = c.Exec(ctx, "insert into Readings values ('hall', 18.5), ('shed', 1.5), ('shed', 4.5)")
	check(err)
	check(c.Drain(ctx))

	result, err := c.Exec(ctx, "select avg(degrees) from Readings where room = ?", tuple.StringValue("shed"))
	check(err)
	fmt.Println("mean", result.Rows.Real(0, 0))
	// Output:
	// frost [shed 1.5]
	// mean 3
}

// Rows go in fastest as a batch, and a subscription reads them as batches.
func ExampleCache_Subscribe() {
	ctx := context.Background()
	c, err := cache.Open(cache.Options{})
	check(err)
	defer c.Close()

	subscription, err := c.Subscribe(ctx, "UserEvents", cache.SubscribeOptions{})
	check(err)
	defer subscription.Close()

	rows := tuple.NewBatch(subscription.Schema())
	for _, state := range []string{"opened", "closed"} {
		check(rows.Append(0, tuple.StringValue("door"), tuple.StringValue("state"), tuple.StringValue(state)))
	}
	_, err = c.Insert(ctx, "UserEvents", rows)
	check(err)

	events, err := subscription.Next(ctx)
	check(err)
	for row := range events.Rows.Len() {
		fmt.Println(events.Seq+uint64(row), events.Rows.Text(row, 2))
	}
	// Output:
	// 1 opened
	// 2 closed
}

// A manual clock makes a test of anything that depends on time exact and fast.
func ExampleManualClock() {
	ctx := context.Background()
	clock := cache.NewManualClock(time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC))
	c, err := cache.Open(cache.Options{Clock: clock})
	check(err)
	defer c.Close()

	statement, err := c.Prepare("select wtime(*), count(*) from UserEvents [range 1 minutes slide 1 minutes]")
	check(err)
	query, err := statement.Start(ctx, nil, func(rows *tuple.Batch) error {
		fmt.Println(rows.Values(0, nil))
		return nil
	})
	check(err)
	defer query.Stop()

	_, err = c.Exec(ctx, "insert into UserEvents values ('door', 'state', 'opened')")
	check(err)
	clock.Add(time.Minute)
	check(c.Drain(ctx))
	// Output: [2026-01-05T10:01:00Z 1]
}
