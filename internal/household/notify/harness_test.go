package notify

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/tuple"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// echo sends each row of UserEvents.
const echo = "subscribe e to UserEvents; behavior { send(e.logdata); }"

// A home is a real cache with the household's automata, and at most one notifier.
type home struct {
	*testing.T
	ctx    context.Context
	folder string
	clock  *cache.ManualClock
	pauses pauses
	log    logBuffer

	dashboard string // for alerts to link to

	cache        *cache.Cache
	stopServer   func()
	notifier     *Notifier
	stopNotifier func()
}

func newHome(t *testing.T) *home {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	h := &home{T: t, ctx: ctx, folder: t.TempDir(), clock: cache.NewManualClock(time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC))}
	h.stopNotifier = func() {}
	h.boot()
	t.Cleanup(func() {
		h.stopNotifier()
		h.stopServer()
		cancel()
	})
	return h
}

func (h *home) boot() {
	var err error
	h.cache, err = cache.Open(cache.Options{Dir: h.folder, Clock: h.clock, Location: time.UTC, Logger: slog.New(slog.DiscardHandler)})
	h.check(err)
	h.check(household.Install(h.ctx, h.cache))
	h.stopServer = func() { h.check(h.cache.Close()) }
}

func (h *home) reboot() {
	h.stopNotifier()
	h.stopServer()
	h.boot()
}

func (h *home) notify(to Destination, automata ...string) {
	options := Options{Automata: automata, Dashboard: h.dashboard, Logger: slog.New(slog.NewTextHandler(&h.log, nil)), after: h.pauses.after}
	n, err := Open(h.ctx, h.cache, to, options)
	h.check(err)
	h.notifier = n
	ctx, cancel := context.WithCancel(h.ctx)
	done := make(chan error, 1)
	go func() { done <- n.Run(ctx) }()
	h.stopNotifier = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			h.Errorf("%v\n%s", err, &h.log)
		}
		h.pauses.clear()
	})
}

func (h *home) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatalf("%v\n%s", err, &h.log)
	}
}

func (h *home) exec(statement string, texts ...string) string {
	h.Helper()
	var params []tuple.Value
	for _, text := range texts {
		params = append(params, tuple.StringValue(text))
	}
	result, err := h.cache.Exec(h.ctx, statement, params...)
	h.check(err)
	h.check(h.cache.Drain(h.ctx))
	if result.Rows == nil || result.Rows.Len() == 0 {
		return ""
	}
	return strings.Trim(fmt.Sprint(result.Rows.Values(0, nil)), "[]")
}

func (h *home) tick(seconds int) {
	for range seconds {
		h.clock.Add(time.Second)
		h.check(h.cache.Drain(h.ctx))
	}
}

// join raises an alert about the device 02:00:00:00:00:NN at 192.168.1.NN.
func (h *home) join(number int, name string) {
	h.exec("insert into Leases values (?, ?, ?, 'add')", fmt.Sprintf("02:00:00:00:00:%02d", number), fmt.Sprint("192.168.1.", number), name)
}

func (h *home) save(name, source string) {
	_, err := h.cache.Register(h.ctx, cache.AutomatonSpec{Name: name, Source: source, Save: true})
	h.check(err)
}

func (h *home) say(text string) { h.exec("insert into UserEvents values ('', '', ?)", text) }

// await polls for what another goroutine or process does without a signal.
func (h *home) await(what string, done func() bool) {
	h.Helper()
	for poll := time.Tick(2 * time.Millisecond); !done(); <-poll {
		if h.ctx.Err() != nil {
			h.Fatalf("never saw %s\n%s", what, &h.log)
		}
	}
}

func (h *home) awaitLog(text string) {
	h.Helper()
	h.await(text, func() bool { return strings.Contains(h.log.String(), text) })
}

// pass waits for the notifier to pause for exactly d, and ends that pause.
func (h *home) pass(d time.Duration) {
	h.Helper()
	h.await(fmt.Sprint("a pause of ", d), func() bool { return h.pauses.end(d) })
}

func (h *home) equal(got, want string) {
	h.Helper()
	if got != want {
		h.Fatalf("got  %s\nwant %s\n%s", got, want, &h.log)
	}
}

// pauses is a clock whose pauses last until the test ends them.
type pauses struct {
	mu      sync.Mutex
	waiting map[time.Duration]chan time.Time
}

func (p *pauses) after(d time.Duration) <-chan time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting == nil {
		p.waiting = map[time.Duration]chan time.Time{}
	}
	if p.waiting[d] == nil {
		p.waiting[d] = make(chan time.Time)
	}
	return p.waiting[d]
}

func (p *pauses) end(d time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting, ok := p.waiting[d]
	if ok {
		close(waiting)
		delete(p.waiting, d)
	}
	return ok
}

func (p *pauses) has(d time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waiting[d] != nil
}

func (p *pauses) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.waiting)
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
