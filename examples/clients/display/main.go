// Command display shows data: a bar for each room's mean temperature over the last
// five minutes, and then each new reading as it arrives.
//
//	go run ./examples/clients/display DIR/hwcache.sock
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: display SERVER")
	}
	if err := display(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func display(ctx context.Context, server string) error {
	client, err := clients.Dial(ctx, server, clients.Options{Token: os.Getenv("HWCACHE_TOKEN")})
	if err != nil {
		return err
	}
	defer client.Close()

	// Subscribing before the query leaves no gap between the two.
	live, err := client.Subscribe(ctx, "Readings", clients.SubscribeOptions{})
	if err != nil {
		return err
	}
	defer live.Close()

	means, err := client.Exec(ctx, "select room, avg(celsius) from Readings [range 5 minutes] group by room order by room")
	if err != nil {
		return err
	}
	draw("mean", means.Rows)

	// If the server restarts, the subscription waits for it and goes on.
	for events, err := range live.All(ctx) {
		switch {
		case err != nil:
			return err
		case events.Reset || events.Lost > 0:
			log.Print("some readings were missed")
		}
		if events.Rows != nil {
			draw("now", events.Rows)
		}
	}
	return nil
}

func draw(label string, rows *tuple.Batch) {
	for row := range rows.Len() {
		celsius := rows.Real(row, 1)
		bar := strings.Repeat("#", min(max(int(celsius), 0), 50))
		fmt.Printf("%-4s %-10q %5.1f %s\n", label, rows.Text(row, 0), celsius, bar)
	}
}
