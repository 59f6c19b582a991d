package populators_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// A rowCounter is a sink that counts the rows of each table. To query them, use a cache's feed instead.
type rowCounter map[string]int

func (c rowCounter) Insert(table string, rows *tuple.Batch) error {
	c[table] += rows.Len()
	return nil
}

func (rowCounter) Advance(tuple.Time) error { return nil }
func (rowCounter) Wants(string) bool        { return false }

func ExampleReplay() {
	file, err := os.Open("../examples/household.pcapng.gz")
	if err != nil {
		log.Fatal(err)
	}
	capture, err := populators.OpenCapture(file)
	if err != nil {
		log.Fatal(err)
	}
	rows := rowCounter{}
	stats, err := populators.Replay(context.Background(), rows, []*populators.Capture{capture}, populators.Options{})
	if err = errors.Join(err, file.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows["Leases"], "leases,", len(stats.Warnings()), "warnings")
	// Output: 7 leases, 0 warnings
}

// Traffic takes frames from anywhere. These are a file's, less those of its Wi-Fi monitor.
func ExampleTraffic() {
	const ethernet = 1
	file, err := os.Open("../examples/household.pcapng.gz")
	if err != nil {
		log.Fatal(err)
	}
	capture, err := populators.OpenCapture(file)
	rows := rowCounter{}
	traffic := populators.NewTraffic(rows, populators.Options{NoBrowsing: true})
	for err == nil {
		var packet populators.Packet
		if packet, err = capture.Next(); err == nil && packet.LinkType == ethernet {
			err = traffic.Add(packet)
		}
	}
	if errors.Is(err, io.EOF) {
		err = traffic.Flush()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows["Leases"], "leases,", rows["Links"], "links,", rows["Urls"], "URLs")
	// Output: 7 leases, 0 links, 0 URLs
}
