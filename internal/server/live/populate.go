package live

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/server/service"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// A Dialer connects to the server that receives the rows.
type Dialer func(context.Context) (*clients.Client, error)

// Populate runs the sources until ctx ends, and relays their rows to a server.
func (sources Sources) Populate(ctx context.Context, s *service.Service, dial Dialer) error {
	return s.Run(ctx, func(ctx context.Context) error {
		client, err := dial(ctx)
		if err != nil {
			return err
		}
		s.OnStop(client.Close)
		opened, err := sources.Open(s, func(ctx context.Context, cql string) (*tuple.Batch, error) {
			result, err := client.Exec(ctx, cql)
			return result.Rows, err
		})
		if err != nil {
			return err
		}
		for _, src := range opened {
			feeding, cancelFeed := context.WithCancel(context.WithoutCancel(ctx))
			feed, err := client.Feed(feeding, clients.FeedOptions{Tables: src.Streams, Live: true})
			if err != nil {
				cancelFeed()
				return err
			}
			src.start(ctx, s, startRelay(feed, cancelFeed, s.Log.With("source", src.Name), defaultRelayLimits()))
		}
		return nil
	})
}

// Replay sends a server the rows of capture files, as fast as it takes them. The file "-" is standard input.
func (sources Sources) Replay(ctx context.Context, files []string, dial Dialer, stderr io.Writer) error {
	var captures []*populators.Capture
	for _, name := range files {
		input := os.Stdin
		if name != "-" {
			file, err := os.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			input = file
		}
		capture, err := populators.OpenCapture(input)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		captures = append(captures, capture)
	}
	client, err := dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	feed, err := client.Feed(context.WithoutCancel(ctx), clients.FeedOptions{Tables: PacketStreams()})
	if err != nil {
		return err
	}
	defer feed.Close()
	stats, err := populators.Replay(ctx, feed, captures, sources.options(nil))
	output.Warn(stderr, stats.Warnings()...)
	return err
}
