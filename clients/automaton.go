package clients

import (
	"context"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// An AutomatonSpec is a GAPL program to run in the server.
type AutomatonSpec struct {
	Name       string // Save needs one; for Register the server can make one up
	File       string // the file name that error messages show
	Source     string
	FromOldest bool // start from the rows still in the rings, not from now
}

func (a AutomatonSpec) request(save bool) request {
	return newRequest("register", a.Source, wire.RegisterOptions{Name: a.Name, File: a.File, Save: save, FromOldest: a.FromOldest})
}

// Register starts an automaton and returns its sends. It runs until it faults, the
// subscription is closed or the connection breaks; it is not started again, since its
// variables would be lost. ctx bounds only the starting.
func (c *Client) Register(ctx context.Context, spec AutomatonSpec) (*Subscription, error) {
	s := &Subscription{client: c}
	if err := s.open(ctx, spec.request(false)); err != nil {
		return nil, err
	}
	return s, nil
}

// Save starts an automaton that the server keeps, also across restarts, and returns its
// name. It replaces a saved one of that name. [Client.Subscribe] reads its sends.
func (c *Client) Save(ctx context.Context, spec AutomatonSpec) (string, error) {
	var saved wire.Registered
	err := c.call(ctx, spec.request(true), &saved)
	return saved.Name, err
}

// Unregister stops an automaton, and forgets it if it was saved.
func (c *Client) Unregister(ctx context.Context, name string) error {
	return c.call(ctx, newRequest("unregister", name), nil)
}
