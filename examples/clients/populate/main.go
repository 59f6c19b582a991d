// Command populate fills a table: it reads lines such as "kitchen 21.5" from
// standard input, and inserts each as a row of Readings.
//
//	go run ./examples/clients/populate DIR/hwcache.sock < readings.txt
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: populate SERVER")
	}
	if err := populate(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func populate(ctx context.Context, server string) error {
	client, err := clients.Dial(ctx, server, clients.Options{Token: os.Getenv("HWCACHE_TOKEN")})
	if err != nil {
		return err
	}
	defer client.Close()

	// Creating a table that exists with the same columns does nothing.
	if _, err := client.Exec(ctx, "create table Readings (room varchar, celsius real)"); err != nil {
		return err
	}
	// A batcher sends rows by the thousand when they come fast, and within 10 ms when they do not.
	readings, err := client.Batcher(ctx, "Readings", clients.BatcherOptions{})
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var room string
		var celsius float64
		if _, err := fmt.Sscan(lines.Text(), &room, &celsius); err != nil {
			log.Printf("skipping %q: %v", lines.Text(), err)
		} else if err := readings.Add(tuple.StringValue(room), tuple.RealValue(celsius)); err != nil {
			return err
		}
	}
	return errors.Join(lines.Err(), readings.Close())
}
