package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

const workerVariable = "FLEET_TEST_WORKER"

// TestMain can run the test binary as a worker, so that tests have a process to kill.
func TestMain(m *testing.M) {
	if options := os.Getenv(workerVariable); options == "" {
		m.Run()
	} else if err := runWorker(options); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func runWorker(encoded string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var options Options
	if err := json.Unmarshal([]byte(encoded), &options); err != nil {
		return err
	}
	c, err := cache.Open(cache.Options{Logger: slog.New(slog.NewTextHandler(os.Stdout, nil))})
	if err != nil {
		return err
	}
	defer c.Close()
	m, err := Join(ctx, c, options)
	if err != nil {
		return err
	}
	defer m.Close()
	if err := m.Start(); err != nil {
		return err
	}
	fmt.Println("ready")
	<-ctx.Done()
	return nil
}

// A world is a real broker, and the members of its fleet.
type world struct {
	*fleetlab.Lab
	t      *testing.T
	broker *fleetlab.Broker
}

// newWorld starts the broker only if a configuration is passed. The configuration may be empty.
func newWorld(t *testing.T, config ...string) *world {
	t.Parallel()
	w := &world{Lab: &fleetlab.Lab{Host: t}, t: t}
	for _, text := range config {
		w.startBroker(text)
	}
	return w
}

func (w *world) startBroker(config string) {
	w.broker = w.StartBroker(testenv.Program(w.t, "nats-server"), config)
}

func (w *world) file(name, text string) string {
	path := filepath.Join(w.TempDir(), name)
	w.Check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (w *world) startWorker(options Options, partitions ...int) *fleetlab.Process {
	options.URL, options.Work, options.Dir = w.broker.URL, partitions, w.TempDir()
	encoded, err := json.Marshal(options)
	w.Check(err)
	program, err := os.Executable()
	w.Check(err)
	return w.Start("(?m)^ready$", []string{workerVariable + "=" + string(encoded)}, program)
}

func (w *world) awaitLog(p *fleetlab.Process, text string, times int) {
	w.t.Helper()
	w.Await(fmt.Sprint(text, true), func() string { return fmt.Sprint(text, strings.Count(p.Log(), text) >= times) })
}

// A node is a cache in the test's own process.
type node struct {
	*world
	cache  *cache.Cache
	member *Member
	leave  func()
}

func (w *world) join(options Options, statements ...string) *node {
	return w.joinAt("", options, statements...)
}

func (w *world) joinAt(dir string, options Options, statements ...string) *node {
	w.t.Helper()
	if options.URL == "" {
		options.URL = w.broker.URL
	}
	n := &node{world: w}
	var err error
	n.cache, err = cache.Open(cache.Options{Dir: dir, Logger: slog.New(slog.NewTextHandler(w.t.Output(), nil)).With("site", options.Site)})
	w.Check(err)
	n.member, err = Join(w.t.Context(), n.cache, options)
	w.Check(err)
	n.leave = sync.OnceFunc(func() {
		n.member.Close()
		w.Check(n.cache.Close())
	})
	w.Cleanup(n.leave)
	for _, statement := range statements {
		n.ask(statement)
	}
	w.Check(n.member.Start())
	return n
}

func (n *node) ask(statement string) string {
	n.t.Helper()
	result, err := n.cache.Exec(n.t.Context(), statement)
	n.Check(err)
	return fleetlab.Text(result.Rows)
}

func (n *node) await(query, want string) {
	n.t.Helper()
	n.Await(want, func() string {
		result, err := n.cache.Exec(n.t.Context(), query)
		if err != nil {
			return err.Error()
		}
		return fleetlab.Text(result.Rows)
	})
}

func (n *node) awaitLink(link, columns, want string) {
	n.t.Helper()
	n.await(fmt.Sprintf("select %s from Fleet [partition by link rows 1] where link = '%s'", columns, link), want)
}

// flowRows returns rows whose sport counts from first.
func flowRows(first, count int) *tuple.Batch {
	rows := tuple.NewBatch(standard.Flows.Schema)
	for i := int64(first); i < int64(first+count); i++ {
		if err := rows.Append(0, tuple.IntValue(6), tuple.StringValue(fmt.Sprint("10.1.0.", i%7)), tuple.IntValue(i),
			tuple.StringValue(fmt.Sprint("10.0.0.", i%13)), tuple.IntValue(i%3), tuple.IntValue(1), tuple.IntValue(i%1000)); err != nil {
			panic(err)
		}
	}
	return rows
}

func (n *node) addFlows(first, count int) {
	_, err := n.cache.Insert(n.t.Context(), "Flows", flowRows(first, count))
	n.Check(err)
}

// session connects to the broker, so that a test can inspect it.
func (w *world) session() *session {
	b, err := dial(Options{URL: w.broker.URL})
	w.Check(err)
	w.Cleanup(b.close)
	s, err := b.newSession(w.t.Context(), w.t.Context(), &link{log: slog.New(slog.DiscardHandler)})
	w.Check(err)
	return s
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
