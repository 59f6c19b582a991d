package statement

import (
	"cmp"
	"context"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/view"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/tuple"
)

// streamScanBytes is about what a select takes to unpack a stream's blocks and to pass its rows on.
const streamScanBytes = 1 << 20

func (s *Statement) selectRows(ctx context.Context, sel *ast.Select, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	query, err := s.planSnapshot(sel, params)
	if err != nil {
		return Result{}, err
	}
	if slices.ContainsFunc(query.Tables(), isStream) {
		workspace := accountant.Account{Budget: s.engine.env.Planning.Budget, Kind: accountant.Queries}
		usesSpare, err := s.awaitMemory(ctx, &workspace)
		if err != nil {
			return Result{}, s.errorAt(s.parsed.Pos, err)
		}
		defer workspace.Close()
		if usesSpare {
			defer func() { <-s.engine.spare }()
		}
	}
	return s.runQuery(ctx, query, params, emit)
}

// isStream is false of the status tables too, which must answer when memory is short.
func isStream(t tuple.Table) bool { return !t.Persistent }

// awaitMemory waits for room to scan a stream, for as long as a query may run. The
// select holds nothing yet, so those that it waits for never wait for it.
//
// A select with no quota of its own, which is an admin's, waits for the engine's spare workspace
// instead. So however little readers and automata leave, the owner can still look and make changes.
func (s *Statement) awaitMemory(ctx context.Context, workspace *accountant.Account) (usesSpare bool, _ error) {
	if workspace.Try(streamScanBytes) {
		return false, nil
	}
	ctx, limit := s.engine.limitTime(ctx)
	defer limit.release()
	if s.options.QueryBytes == 0 {
		select {
		case s.engine.spare <- struct{}{}:
			workspace.Force(streamScanBytes)
			return true, nil
		case <-ctx.Done():
		}
	}
	return false, workspace.Await(ctx, streamScanBytes)
}

// planSnapshot plans a select that must have one result.
func (s *Statement) planSnapshot(sel *ast.Select, params []tuple.Value) (*cql.Query, error) {
	query, err := s.planSelect(sel, params, false)
	if err == nil && query.Continuous() {
		return nil, s.errorf(sel.Pos, "this select is continuous, so it has no one result: watch it, or name it with CREATE STREAM ... AS")
	}
	return query, err
}

// runQuery runs a plan on the tables as they are now. An error from emit is returned as it is.
func (s *Statement) runQuery(ctx context.Context, query *cql.Query, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	view, err := s.reader().View(query.Reads(params))
	if err != nil {
		return Result{}, s.errorAt(s.parsed.Pos, err)
	}
	return s.runOnView(ctx, query, view, params, emit)
}

func (s *Statement) runOnView(ctx context.Context, query *cql.Query, rows *view.View, params []tuple.Value, emit func(*tuple.Batch) error) (Result, error) {
	ctx, limit := s.engine.limitTime(ctx)
	defer limit.release()
	var lease *view.Lease
	if s.options.Snapshot == nil { // The rows of a snapshot are its holder's.
		lease = s.engine.env.Leases.Take(rows, limit.cancel)
		defer lease.Release()
	}
	var emitErr error
	err := query.Run(ctx, rows, params, func(chunk *tuple.Batch) error {
		if err := lease.Pause(); err != nil {
			return err
		}
		// The time that a slow reader takes does not count against the query.
		left := limit.pause()
		defer limit.resume(left)
		emitErr = emit(chunk)
		return cmp.Or(emitErr, lease.Resume())
	})
	if err != nil {
		return Result{}, cmp.Or(emitErr, s.errorAt(s.parsed.Pos, err))
	}
	return Result{Time: rows.Now(), Warnings: rows.Warnings()}, nil
}
