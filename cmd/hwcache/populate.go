package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/populators"
)

func newPopulateCommand() *cobra.Command {
	log, live := new(logPart), new(populatePart)
	command := &cobra.Command{
		Use:   "populate [CAPTURE...]",
		Short: "Feed a server elsewhere from traffic on this machine",
		Long: `Run populators on this machine, and send their rows to a server.

Live sources run until they get SIGTERM or an interrupt. They never wait: while
the server is away rows are queued, and what does not fit is counted and logged.

Captures are pcap or pcapng files, and "-" is standard input. They go as fast as
the server takes them, and rows older than its clock take its time.`,
		Example: `  hwcache populate --server nas:7987 --token-file admin.token --interface br-lan
  hwcache populate --netflow 0.0.0.0:2055
  tcpdump -U -w - | hwcache populate -`,
		RunE: func(command *cobra.Command, files []string) error {
			switch isLive := len(live.interfaces) > 0 || live.conntrack || live.netflow != "off" || live.leases != ""; {
			case isLive && len(files) > 0:
				return usagef("give captures or live sources, not both")
			case isLive:
				s := &service{flags: command.Flags(), stderr: command.ErrOrStderr()}
				return s.run(command.Context(), []part{log, live}, command.OutOrStdout())
			case len(files) > 0:
				return live.replay(command, files)
			default:
				return usagef("name a capture, or one of --interface, --conntrack, --netflow and --leases")
			}
		},
	}
	command.Flags().SortFlags = false
	live.addFlags(command.Flags())
	live.server = addServerFlags(command)
	log.addFlags(command.Flags())
	return command
}

// populatePart runs the live sources against a server in another process.
type populatePart struct {
	sourceFlags
	server *serverFlags
}

func (p *populatePart) start(ctx context.Context, s *service) error {
	sources, release, err := p.sources(s.log)
	if err != nil {
		return err
	}
	s.onStop(release)
	client, err := p.server.dial(ctx)
	if err != nil {
		return err
	}
	s.onStop(client.Close)
	for _, src := range sources {
		feeding, abandon := context.WithCancel(context.WithoutCancel(ctx))
		feed, err := client.Feed(feeding, clients.FeedOptions{Tables: src.streams, Live: true})
		if err != nil {
			abandon()
			return err
		}
		s.startSource(ctx, src, startRelay(feed, abandon, s.log.With("source", src.name), defaultRelayLimits()))
	}
	return nil
}

func (p *populatePart) replay(command *cobra.Command, files []string) error {
	var captures []*populators.Capture
	for _, name := range files {
		input := command.InOrStdin()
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
	ctx := command.Context()
	client, err := p.server.dial(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	feed, err := client.Feed(context.WithoutCancel(ctx), clients.FeedOptions{Tables: packetStreams()})
	if err != nil {
		return err
	}
	defer feed.Close()
	stats, err := populators.Replay(ctx, feed, captures, p.options(nil))
	for _, warning := range stats.Warnings() {
		fmt.Fprintln(command.ErrOrStderr(), "warning:", warning)
	}
	return err
}
