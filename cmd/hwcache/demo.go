package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/demo"
	"github.com/hwcache/hwcache/populators"
)

func newDemoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Look around a simulated home",
		Long: `Demo runs a server on the traffic of a simulated household, and prints the address
of its dashboard. It needs no root, listens only on loopback, touches neither the
network nor the firewall, and leaves nothing behind.`,
		Example: "  hwcache demo",
		Args:    cobra.NoArgs,
	}
	address := command.Flags().String("http", defaultHTTPAddress, "the loopback `ADDRESS` or port of the dashboard")
	command.RunE = func(command *cobra.Command, _ []string) error {
		settings := []string{"--household", "--listen=off", "--log-level=warn"}
		if command.Flags().Changed("http") {
			resolved, err := listenAddress("http", *address)
			if at, _ := netip.ParseAddrPort(resolved); err != nil || !at.Addr().IsLoopback() && !strings.HasPrefix(resolved, "localhost:") {
				return usagef("the demo listens only on loopback: --http takes a port or 127.0.0.1:PORT, not %q", *address)
			}
			settings = append(settings, "--http="+resolved)
		}
		// The folder must go even when the terminal is closed.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGHUP)
		defer stop()
		folder, err := os.MkdirTemp("", "hwcache-demo-")
		if err != nil {
			return fmt.Errorf("cannot make a folder for the demo (TMPDIR names another place): %w", err)
		}
		err = runDemo(ctx, append(settings, "--data="+folder), command.OutOrStdout(), command.ErrOrStderr())
		return errors.Join(err, os.RemoveAll(folder))
	}
	return command
}

// runDemo runs the parts of serve that touch nothing real. Their flags come from settings alone, never from the environment.
func runDemo(ctx context.Context, settings []string, stdout, stderr io.Writer) error {
	parts := []part{
		new(logPart), new(cachePart), &householdPart{sources: new(sourceFlags)}, new(accessPart), new(rpcPart), new(httpPart),
		&demoPart{stdout},
	}
	flags := pflag.NewFlagSet("demo", pflag.ContinueOnError)
	for _, p := range parts {
		p.addFlags(flags)
	}
	if err := flags.Parse(settings); err != nil {
		return err
	}
	return (&service{flags: flags, stderr: stderr}).run(ctx, parts, io.Discard)
}

// demoPart plays the simulated household, and invites the user in.
type demoPart struct{ stdout io.Writer }

func (*demoPart) addFlags(*pflag.FlagSet) {}

func (p *demoPart) start(ctx context.Context, s *service) error {
	if err := demo.Furnish(ctx, s.cache, time.Local); err != nil {
		return err
	}
	feed, err := s.cache.Feed(context.WithoutCancel(ctx), cache.FeedOptions{Tables: packetStreams(), Live: true})
	if err != nil {
		return err
	}
	s.startSource(ctx, source{name: "simulation", run: func(ctx context.Context, sink populators.Sink) error {
		player := demo.NewPlayer(s.cache, sink)
		defer player.Close()
		return player.Run(ctx)
	}}, feed)
	if ctx.Err() == nil {
		fmt.Fprintf(p.stdout, invitation, s.url, s.tokens.AdminToken, shellWord(s.folder), shellWord(os.Args[0]))
	}
	return nil
}

const invitation = `A simulated household is running. Its traffic, its people and its past are made up.
Within a minute the child's allowance runs out, and the teenager gets a warning.

Open the dashboard:

  %[1]s/#token=%[2]s

Or, in another terminal:

  export HWCACHE_SERVER=%[3]s
  %[4]s device list
  %[4]s allowance list
  %[4]s allowance top-up Child 500MB
  %[4]s query 'select host, sum(cnt) as visits from Urls group by host order by visits desc'
  %[4]s watch LineRate

Press Ctrl-C to stop. Nothing is kept.
`

var plainWord = regexp.MustCompile(`^[\w./+-]+$`)

// shellWord quotes text for a shell, if it needs that.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
