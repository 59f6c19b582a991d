package live

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/service"
	"github.com/hwcache/hwcache/populators"
)

// Populate runs the sources until ctx ends, and relays their rows to a server.
func (f Sources) Populate(ctx context.Context, s *service.Service, target locate.Target) error {
	return s.Run(ctx, func(ctx context.Context) error {
		sources, err := f.Open(s)
		if err != nil {
			return err
		}
		client, err := target.Dial(ctx)
		if err != nil {
			return err
		}
		s.OnStop(client.Close)
		for _, src := range sources {
			feeding, abandon := context.WithCancel(context.WithoutCancel(ctx))
			feed, err := client.Feed(feeding, clients.FeedOptions{Tables: src.Streams, Live: true})
			if err != nil {
				abandon()
				return err
			}
			src.start(ctx, s, startRelay(feed, abandon, s.Log.With("source", src.Name), defaultRelayLimits()))
		}
		return nil
	})
}

// Replay sends a server the rows of capture files, as fast as it takes them. The file "-" is standard input.
func (f Sources) Replay(ctx context.Context, files []string, target locate.Target, stderr io.Writer) error {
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
	client, err := target.Dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	feed, err := client.Feed(context.WithoutCancel(ctx), clients.FeedOptions{Tables: PacketStreams()})
	if err != nil {
		return err
	}
	defer feed.Close()
	stats, err := populators.Replay(ctx, feed, captures, f.options(nil))
	output.Warn(stderr, stats.Warnings()...)
	return err
}
