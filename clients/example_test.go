package clients_test

import (
	"context"
	"fmt"
	"net"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

// In this example, must and check stand for the handling of errors.
func Example() {
	store := must(cache.Open(cache.Options{}))
	defer store.Close()
	server := rpc.NewServer(store, rpc.Options{AdminToken: "secret"})
	defer server.Close()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { check(server.ServeRPC(listener)) }()

	ctx := context.Background()
	client := must(clients.Dial(ctx, listener.Addr().String(), clients.Options{Token: "secret"}))
	defer client.Close()
	must(client.Exec(ctx, "create table Readings (room varchar, celsius real)"))

	alarms := must(client.Register(ctx, clients.AutomatonSpec{
		Source: "subscribe r to Readings; behavior { if (r.celsius > 30.0) send(r.room); }",
	}))
	defer alarms.Close()

	readings := must(client.Batcher(ctx, "Readings", clients.BatcherOptions{}))
	check(readings.Add(tuple.StringValue("hall"), tuple.RealValue(19)))
	check(readings.Add(tuple.StringValue("attic"), tuple.RealValue(34)))
	check(readings.Close())

	fmt.Println("too hot:", must(alarms.Next(ctx)).Sends[0].Values[0])
	fmt.Println("mean:", must(client.Exec(ctx, "select avg(celsius) from Readings")).Rows.Real(0, 0))
	// Output:
	// too hot: attic
	// mean: 26.5
}
