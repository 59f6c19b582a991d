package bench

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/tuple"
)

func measureRows(ctx context.Context, period time.Duration, emit func(Result)) error {
	for _, size := range []int{16, 64, 256, 1024, 4096, 16384} {
		if err := withRig(ctx, func(r *rig) error { return timeInserts(r, period/4, size, emit) }); err != nil {
			return err
		}
	}
	return nil
}

func timeInserts(r *rig, period time.Duration, size int, emit func(Result)) error {
	r.open(cache.Options{StreamBytes: ringBytes}, "create table Texts (text varchar)")
	client, pool := r.connect(), randomTexts(size)
	if r.err != nil {
		return r.err
	}
	pipeline, batchRows := client.Pipeline(r.ctx), min(workload.BatchRows, pool.Len()/4)
	var inserted int64
	for _, way := range []struct {
		name          string
		rows, inserts int
		insert        func(*tuple.Batch) error
	}{
		{"in process", batchRows, pool.Len() / batchRows, func(rows *tuple.Batch) error { r.insert("Texts", rows); return r.err }},
		{"socket, batches", batchRows, pool.Len() / batchRows, func(rows *tuple.Batch) error { return pipeline.Insert("Texts", rows) }},
		{"socket, one by one", 1, 64, func(rows *tuple.Batch) error { _, err := client.Insert(r.ctx, "Texts", rows); return err }},
	} {
		each, err := medianTime(r.ctx, period, func() error {
			for i := range way.inserts {
				if err := way.insert(pool.Slice(i*way.rows, (i+1)*way.rows)); err != nil {
					return err
				}
			}
			inserted += int64(way.inserts * way.rows)
			return pipeline.Wait()
		})
		if err != nil {
			return err
		}
		stored := r.exec("select inserted from hwcache.tables where name = 'Texts'")
		if err := r.expect("the rows inserted", total(stored.Rows), inserted); err != nil {
			return err
		}
		emit(Result{Case: way.name, At: int64(size), Value: float64(way.inserts*way.rows) / each.Seconds(), Unit: "rows/s"})
	}
	return nil
}

// randomTexts returns rows that all differ, so that no dictionary makes them smaller.
func randomTexts(size int) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.String}))
	random, letters := rand.New(rand.NewPCG(1, 3)), make([]byte, poolBytes)
	for i := range letters {
		letters[i] = 'a' + byte(random.IntN(26))
	}
	for text := range slices.Chunk(letters, size) {
		rows.SetText(rows.Extend(1), 0, string(text))
	}
	return rows
}
