package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/internal/server/live"
	"github.com/hwcache/hwcache/internal/server/service"
	"github.com/hwcache/hwcache/populators"
)

// Serve runs a server on the simulated household until ctx ends, and prints how to reach it.
// It listens only on its socket and on loopback, and its folder is removed afterwards.
func Serve(ctx context.Context, dashboard endpoint.Address, stdout, stderr io.Writer) (err error) {
	if at, _ := netip.ParseAddrPort(dashboard.HostPort); !at.Addr().IsLoopback() && !strings.HasPrefix(dashboard.HostPort, "localhost:") {
		return diag.Usagef("the demo listens only on loopback: --http takes a port or 127.0.0.1:PORT, not %q", &dashboard)
	}
	folder, err := os.MkdirTemp("", "hwcache-demo-")
	if err != nil {
		return fmt.Errorf("cannot make a folder for the demo (TMPDIR names another place): %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()

	receiver, closeReceiver, err := openReceiver()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeReceiver()) }()

	log := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	s, err := server.New(&service.Service{Version: "demo", Log: log, Stdout: io.Discard}, server.Config{
		Cache: cache.Options{Dir: folder, Print: service.PrintTo(log)}, HTTP: dashboard, Alerts: server.Alerts{Ntfy: server.Webhook{URL: receiver}},
		Household: true, Simulated: true, SimulatedVisitor: visitor(),
	})
	if err != nil {
		return err
	}
	simulation := live.Source{Name: "simulation", Streams: live.PacketStreams(), Run: func(ctx context.Context, sink populators.Sink) error {
		p := newPlayer(s.Cache, sink)
		defer p.Close()
		return p.Run(ctx)
	}}
	return s.Serve(ctx,
		func(ctx context.Context) error { return populate(ctx, s.Cache, time.Local) },
		func(ctx context.Context) error { return addThingsToAttendTo(ctx, s.Cache) },
		func(ctx context.Context) error { return simulation.Fill(ctx, s.Service, s.Cache) },
		func(context.Context) error {
			_, err := fmt.Fprintf(stdout, greeting, s.URL, s.Access.AdminToken, shellWord(s.Folder), shellWord(os.Args[0]))
			return err
		})
}

const greeting = `A simulated household is running. Its traffic, its people and its past are made up.
Within a minute the child's allowance runs out, and the teenager gets a warning.

Open the dashboard:

  %[1]s/#token=%[2]s

See what the child sees, and ask for more:

  %[1]s/me

Or, in another terminal:

  export HWCACHE_SERVER=%[3]s
  %[4]s device list
  %[4]s allowance list
  %[4]s request list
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
