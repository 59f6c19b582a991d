package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/internal/cli/replay"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/tuple"
)

// A Workload is a job that can be done at any size, and checks its own result.
type Workload struct {
	Name  string
	Title string
	Unit  string // of size
	Size  int    // the size at which it is compared with a peer

	smallSize int // the size that hwcache bench uses, which suits a router
	prepare   func(r *rig, size int) (run func() error)
}

// Workloads returns the main ones.
func Workloads() []Workload {
	return []Workload{
		{"loop", "Arithmetic in GAPL", "turn", 20_000_000, 1_000_000, prepareLoop},
		{"allowance", "Flows charged to allowances", "event", 500_000, 200_000, prepareAllowance},
		{"socket", "The same through a socket", "event", 1_000_000, 200_000, prepareSocket},
		{"replay", "Packets from a file, all populators on", "packet", 2_000_000, 200_000, prepareReplay},
		{"snapshot", "A grouped sum of stored rows", "row", 500_000, 500_000, prepareSnapshot},
		{"window", "A grouped sum for each second", "event", 100_000, 100_000, prepareWindow},
	}
}

// With sets up the workload at a size, which must be a multiple of 10,000. The
// function use may run it any number of times.
func (w Workload) With(ctx context.Context, size int, use func(run func() error) error) error {
	return withRig(ctx, func(r *rig) error {
		run := w.prepare(r, size)
		r.step(func() error { return use(run) })
		return r.err
	})
}

func (w Workload) measure(ctx context.Context, period time.Duration, emit func(Result)) error {
	return w.With(ctx, w.smallSize, func(run func() error) error {
		each, err := medianTime(ctx, period, run)
		if err == nil {
			emit(Result{Case: w.Name, Value: float64(w.smallSize) / each.Seconds(), Unit: w.Unit + "s/s"})
		}
		return err
	})
}

func prepareLoop(r *rig, size int) func() error {
	turns := min(size, 1_000_000)
	var got, want int64
	for i := range int64(turns) {
		want += i * 3 % 7
	}
	r.open(cache.Options{}, workload.LoopTable)
	r.register(workload.Loop, func(sends []cache.Send) {
		for _, send := range sends {
			got += send.Values[0].Int()
		}
	})
	return func() error {
		got = 0
		for range size / turns {
			r.exec("insert into Jobs values (?)", tuple.IntValue(int64(turns)))
		}
		if err := r.drain(); err != nil {
			return err
		}
		return r.expect("the loops' totals", got, want*int64(size/turns))
	}
}

func prepareAllowance(r *rig, size int) func() error {
	r.open(cache.Options{StreamBytes: ringBytes})
	return prepareCharging(r, size, func(rows *tuple.Batch) { r.insert("Flows", rows) }, r.drain)
}

func prepareSocket(r *rig, size int) func() error {
	r.open(cache.Options{StreamBytes: ringBytes})
	client := r.connect()
	var batcher *clients.Batcher
	r.step(func() (err error) {
		if batcher, err = client.Batcher(r.ctx, "Flows", clients.BatcherOptions{}); err == nil {
			r.closers = append(r.closers, batcher.Close)
		}
		return err
	})
	var values []tuple.Value
	send := func(rows *tuple.Batch) {
		for row := 0; row < rows.Len() && r.err == nil; row++ {
			values = rows.Values(row, values[:0])
			r.err = batcher.Add(values...)
		}
	}
	return prepareCharging(r, size, send, func() error {
		r.step(batcher.Flush)
		return r.drain()
	})
}

func prepareCharging(r *rig, size int, send func(*tuple.Batch), finish func() error) func() error {
	limits, pool := workload.Charges(workload.Addresses/2, poolBatches*workload.BatchRows)
	r.insert("Allowances", limits)
	r.register(workload.Allowance, func([]cache.Send) {})
	allowed, charges := map[string]bool{}, make([]int64, len(pool))
	for row := range limits.Len() {
		allowed[limits.Text(row, 0)] = true
	}
	for i, rows := range pool {
		for row := range rows.Len() {
			if allowed[rows.Text(row, workload.DaddrColumn)] {
				charges[i] += rows.Int(row, workload.NbytesColumn)
			}
		}
	}
	var want int64
	return func() error {
		for i := range size / workload.BatchRows {
			send(pool[i%len(pool)])
			want += charges[i%len(pool)]
		}
		if err := finish(); err != nil {
			return err
		}
		return r.expect("the bytes charged", total(r.exec("select bytes from BWUsage").Rows), want)
	}
}

func prepareReplay(r *rig, size int) func() error {
	path := filepath.Join(r.folder(), "workload.pcap")
	var capture craft.Workload
	r.step(func() error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		buffered := bufio.NewWriter(file)
		capture = craft.WriteWorkload(buffered, size, replayedFlows)
		return errors.Join(buffered.Flush(), file.Close())
	})
	return func() error {
		steps, err := replay.Open(r.ctx, []string{path})
		if err != nil {
			return err
		}
		defer steps.Close()
		var printed strings.Builder
		var said messages
		err = steps.Run(r.ctx, replay.Options{
			Queries: []string{"select sum(npkts), sum(nbytes) from Flows"}, Results: &printed, Format: output.CSV, Messages: &said,
		})
		if err != nil {
			return fmt.Errorf("%w\n%s", err, said.text)
		}
		if want := fmt.Sprintf("\n%d,%d", capture.Packets, capture.Bytes); !strings.HasSuffix(strings.TrimSpace(printed.String()), want) {
			return fmt.Errorf("the packets and bytes came to %q, and should be %q", &printed, want)
		}
		return nil
	}
}

// messages collects a replay's warnings. They are shown only if it fails, since it
// always warns that the packets are truncated.
type messages struct {
	mu   sync.Mutex
	text []byte
}

func (m *messages) Write(text []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.text = append(m.text, text...)
	return len(text), nil
}

// flowPool returns a function that inserts the next batch of flows, and returns its bytes.
func flowPool(r *rig) (insertNext func() int64) {
	pool, next := workload.Flows(poolBatches), 0
	sums := make([]int64, len(pool))
	for i, rows := range pool {
		sums[i] = total(rows)
	}
	return func() int64 {
		next = (next + 1) % len(pool)
		r.insert("Flows", pool[next])
		return sums[next]
	}
}

func prepareSnapshot(r *rig, size int) func() error {
	r.open(cache.Options{StreamBytes: ringBytes + bytesPerFlow*int64(size)})
	insertNext := flowPool(r)
	var want int64
	for range size / workload.BatchRows {
		want += insertNext()
	}
	return func() error { return r.expect("the sums", total(r.exec(workload.Snapshot).Rows), want) }
}

func prepareWindow(r *rig, size int) func() error {
	const batchesPerSecond = 10
	clock := cache.NewManualClock(time.Date(2026, time.January, 5, 10, 0, 0, 0, time.UTC))
	r.open(cache.Options{Clock: clock, StreamBytes: ringBytes})
	var got, want int64
	r.step(func() error {
		statement, err := r.cache.Prepare(workload.Sliding("sum", 1))
		if err == nil {
			_, err = statement.Start(r.ctx, nil, func(rows *tuple.Batch) error {
				got += total(rows)
				return nil
			})
		}
		return err
	})
	insertNext := flowPool(r)
	return func() error {
		for range size / workload.BatchRows / batchesPerSecond {
			for range batchesPerSecond {
				want += insertNext()
			}
			clock.Add(time.Second)
		}
		if err := r.drain(); err != nil {
			return err
		}
		return r.expect("the sums", got, want)
	}
}
