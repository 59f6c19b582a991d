// Package model holds every operation on a household, with its checks and defaults. The commands
// call it through a client and the HTTP routes call it inside the server, so both accept and
// refuse the same things. It keeps no state of its own: docs/reference/household-tables.md describes the tables.
//
// Start with [Local] or [Remote]. [Model.Read] gives a [View] of the devices, and the methods
// whose names begin with Change, Remove, Forget and Erase write. Which devices a "who" covers is
// always read from the table HouseholdMembers.
//
// A request that is wrong whatever the tables hold gives a usage error (see diag.IsUsage).
// The Check methods find those without a server.
//
// A Model is safe for concurrent use. The JSON tags are those of the HTTP routes, and so are released.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

// Test for these with errors.Is.
var (
	ErrNotFound  = errors.New("not found")     // there is no such device, person or allowance, or no household
	ErrNameTaken = errors.New("name is taken") // another device or a person has the name
	ErrStale     = errors.New("stale")         // what a change was based on has changed since; see [Guard]
)

// A refusal has its own message, and matches one of the errors above.
type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

func refusef(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// A Model reads and changes one server's household.
type Model struct {
	exec   func(ctx context.Context, cql string, params ...tuple.Value) (cache.Result, error)
	drain  func(context.Context) error
	scrub  func(context.Context, ...cache.Mention) error
	follow func(ctx context.Context, stream string) (follower, error)

	changing sync.Mutex // held from a change's checks to its last write
}

// Local returns the model of a cache in this process.
func Local(c *cache.Cache) *Model {
	return &Model{exec: c.Exec, drain: c.Drain, scrub: c.Scrub, follow: followLocally(c)}
}

// Remote returns the model of the server that a client is connected to.
func Remote(client *clients.Client) *Model {
	m := &Model{
		exec: func(ctx context.Context, cql string, params ...tuple.Value) (cache.Result, error) {
			result, err := client.Exec(ctx, cql, params...)
			return cache.Result(result), err
		},
		drain:  client.Drain,
		follow: followRemotely(client),
	}
	m.scrub = func(ctx context.Context, mentions ...cache.Mention) error {
		encoded, err := json.Marshal(mentions)
		if err == nil {
			_, err = m.call(ctx, callScrub, string(encoded))
		}
		return err
	}
	return m
}

// change runs write on an up-to-date view. It returns once the automata have acted on what was written.
func (m *Model) change(ctx context.Context, write func(*View) error) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	if err := m.requireHousehold(ctx); err != nil {
		return err
	}
	if err := m.refreshMembers(ctx); err != nil {
		return err
	}
	view, err := m.Read(ctx)
	if err != nil {
		return err
	}
	if err := write(view); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // It is made, so it should take effect whether or not anyone waits.
	if err := m.refreshMembers(ctx); err != nil {
		return err
	}
	return m.saveCounts(ctx)
}

// requireHousehold looks for a stream that, unlike the tables, exists only while the household's programs run.
func (m *Model) requireHousehold(ctx context.Context) error {
	// The catalog answers also when memory is too short to scan a stream.
	result, err := m.exec(ctx, "select name from hwcache.tables where name = 'LineRate'")
	if err == nil && result.Rows.Len() == 0 {
		return refusef(ErrNotFound, "the server is not keeping a household's accounts: start it with --interface NAME, or with --household")
	}
	return err
}

// refreshMembers brings HouseholdMembers up to date with Devices and Addresses.
func (m *Model) refreshMembers(ctx context.Context) error {
	return m.askAutomata(ctx, "insert into MembersRefresh values ('refresh')")
}

// saveCounts makes the automata look at the tables, and write out the counts that they hold.
func (m *Model) saveCounts(ctx context.Context) error {
	return m.askAutomata(ctx, "insert into HouseholdRequests values ('save')")
}

// askAutomata publishes a request and waits until it has been handled. A client with the
// reading token may not publish, and gets the tables as they are.
func (m *Model) askAutomata(ctx context.Context, insert string) error {
	if _, err := m.exec(ctx, insert); errors.Is(err, clients.ErrDenied) {
		return nil
	} else if err != nil {
		return err
	}
	return m.drain(ctx)
}
