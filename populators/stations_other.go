//go:build !linux

package populators

import (
	"context"
	"time"
)

// WatchStations fills Links from the stations of Wi-Fi access points. It finds them only on Linux,
// so on this system it writes no rows, and only advances its sink until its context ends.
func WatchStations(ctx context.Context, sink Sink, _ Options) error {
	for {
		if err := sink.Advance(wallTime()); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}
