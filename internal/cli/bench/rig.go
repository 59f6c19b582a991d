package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

// A rig holds what one measurement has set up. After a step fails the later ones
// do nothing, so a caller need check err only once.
type rig struct {
	ctx     context.Context
	cache   *cache.Cache
	closers []func() error
	err     error
}

// withRig calls use with a new rig, and then closes what it opened.
func withRig(ctx context.Context, use func(*rig) error) error {
	r := &rig{ctx: ctx}
	err := use(r)
	for _, closer := range slices.Backward(r.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (r *rig) step(do func() error) {
	if r.err == nil {
		r.err = do()
	}
}

func (r *rig) open(options cache.Options, statements ...string) {
	r.step(func() (err error) {
		if r.cache, err = cache.Open(options); err == nil {
			r.closers = append(r.closers, r.cache.Close)
		}
		return err
	})
	for _, statement := range statements {
		r.exec(statement)
	}
}

func (r *rig) exec(statement string, params ...tuple.Value) (result cache.Result) {
	r.step(func() (err error) {
		result, err = r.cache.Exec(r.ctx, statement, params...)
		return err
	})
	return result
}

func (r *rig) register(source string, onSend func([]cache.Send)) (a *cache.Automaton) {
	r.step(func() (err error) {
		a, err = r.cache.Register(r.ctx, cache.AutomatonSpec{Source: source, OnSend: func(sends []cache.Send) error {
			onSend(sends)
			return nil
		}})
		return err
	})
	return a
}

func (r *rig) insert(table string, rows *tuple.Batch) {
	if r.err == nil {
		_, r.err = r.cache.Insert(r.ctx, table, rows)
	}
}

func (r *rig) drain() error {
	r.step(func() error { return r.cache.Drain(r.ctx) })
	return r.err
}

func (r *rig) folder() (path string) {
	r.step(func() (err error) {
		if path, err = os.MkdirTemp("", "hwcache"); err == nil {
			r.closers = append(r.closers, func() error { return os.RemoveAll(path) })
		}
		return err
	})
	return path
}

// connect serves the cache on a Unix socket in a private folder, and returns its one client.
func (r *rig) connect() (client *clients.Client) {
	path := filepath.Join(r.folder(), "s")
	r.step(func() error {
		listener, err := net.Listen("unix", path)
		if err != nil {
			return err
		}
		server, served := rpc.NewServer(r.cache, rpc.Options{}), make(chan error, 1)
		go func() { served <- server.ServeRPC(listener) }()
		r.closers = append(r.closers, func() error { return errors.Join(server.Close(), <-served) })
		if client, err = clients.Dial(r.ctx, path, clients.Options{}); err == nil {
			r.closers = append(r.closers, client.Close)
		}
		return err
	})
	return client
}

// expect checks a workload's result, so that no figure is reported for work that was not done.
func (r *rig) expect(what string, got, want int64) error {
	if r.err == nil && got != want {
		r.err = fmt.Errorf("%s came to %d, and should be %d", what, got, want)
	}
	return r.err
}

// total returns the sum of a result's last column.
func total(rows *tuple.Batch) (sum int64) {
	for row := 0; rows != nil && row < rows.Len(); row++ {
		sum += rows.Int(row, rows.Schema().Len()-1)
	}
	return sum
}
