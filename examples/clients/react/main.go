// Command react acts on events. An automaton in the server watches Readings, and
// wakes this program only when a room becomes too warm or cools down again.
//
//	go run ./examples/clients/react DIR/hwcache.sock
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hwcache/hwcache/clients"
)

const thermostat = `
subscribe r to Readings;
map warm;
identifier room;

initialization { warm = Map(bool); }

behavior {
    room = Identifier(r.room);
    if (r.celsius > 25.0 && !hasEntry(warm, room)) {
        insert(warm, room, true);
        send(r.room, 'on');
    } else if (r.celsius < 23.0 && hasEntry(warm, room)) {
        remove(warm, room);
        send(r.room, 'off');
    }
}`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: react SERVER")
	}
	if err := react(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func react(ctx context.Context, server string) error {
	client, err := clients.Dial(ctx, server, clients.Options{Token: os.Getenv("HWCACHE_TOKEN")})
	if err != nil {
		return err
	}
	defer client.Close()

	// The automaton lasts as long as this program. It first catches up with the rows already there.
	sends, err := client.Register(ctx, clients.AutomatonSpec{Source: thermostat, FromOldest: true})
	if err != nil {
		return err
	}
	defer sends.Close()
	for events, err := range sends.All(ctx) {
		if err != nil {
			return err
		}
		for _, send := range events.Sends {
			fmt.Printf("%s: fan %s\n", send.Values[0].Text(), send.Values[1].Text())
		}
	}
	return nil
}
