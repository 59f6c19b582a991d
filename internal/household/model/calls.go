package model

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

// Some things only the server's process can do. A model asks for one with a row of the stream
// HouseholdCalls, and the server answers with a finished row that has the same id. The column json has the argument, and then the answer.
const (
	callsStream = "HouseholdCalls"
	createCalls = "create table if not exists HouseholdCalls (id varchar, action varchar, finished boolean, json varchar, problem varchar) capacity 64 KiB"
	insertCall  = "insert into HouseholdCalls values (?, ?, ?, ?, ?)"
)

// The actions that can be called for.
const (
	callScrub         = "scrub"
	callListNotifiers = "list notifiers"
	callTestNotifiers = "test notifiers"
)

// ServeCalls lets a model scrub the data folder and reach the notifiers. The function that it returns answers calls until its context ends.
func ServeCalls(ctx context.Context, c *cache.Cache, notifiers Notifiers) (run func(context.Context) error, err error) {
	if _, err := c.Exec(ctx, createCalls); err != nil {
		return nil, err
	}
	calls, err := c.Subscribe(ctx, callsStream, cache.SubscribeOptions{})
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		defer calls.Close()
		for {
			events, err := calls.Next(ctx)
			if errors.Is(err, cache.ErrNotFound) { // A user has dropped the stream, which must not stop the server.
				return nil
			} else if err != nil {
				return err
			}
			for i := range events.Rows.Len() {
				if call := (row{events.Rows, i}); !call.value("finished").Bool() {
					answerCall(ctx, c, notifiers, call)
				}
			}
		}
	}, nil
}

func answerCall(ctx context.Context, c *cache.Cache, notifiers Notifiers, call row) {
	id, action := call.text("id"), call.text("action")
	var answer []Notifier
	problem := ""
	switch action {
	case callScrub:
		if err := scrubFor(ctx, c, id, call.text("json")); err != nil {
			problem = err.Error()
		}
	case callListNotifiers:
		answer = notifiers.List()
	case callTestNotifiers:
		answer = notifiers.Test(ctx)
	default:
		problem = "the server does not know that action"
	}
	encoded, _ := json.Marshal(answer) // it is made of strings and integers
	text := tuple.StringValue
	if _, err := c.Exec(ctx, insertCall, text(id), text(action), tuple.BoolValue(true), text(string(encoded)), text(problem)); err != nil && ctx.Err() == nil {
		c.Logger().Warn("cannot answer a client's call", "action", action, "error", err)
	}
}

func scrubFor(ctx context.Context, c *cache.Cache, id, encoded string) error {
	var mentions []cache.Mention
	if err := json.Unmarshal([]byte(encoded), &mentions); err != nil {
		return err
	}
	if slices.ContainsFunc(mentions, func(m cache.Mention) bool { return m.Pattern == nil }) {
		return errors.New("a mention has no pattern")
	}
	// The call itself says whom it is about.
	return c.Scrub(ctx, append(mentions, mention("^"+regexp.QuoteMeta(id)+"$"))...)
}

// A follower reads a stream's new rows, in this process or from a server.
type follower struct {
	next  func(context.Context) (*tuple.Batch, error)
	close func()
}

func followLocally(c *cache.Cache) func(context.Context, string) (follower, error) {
	return func(ctx context.Context, stream string) (follower, error) {
		subscription, err := c.Subscribe(ctx, stream, cache.SubscribeOptions{})
		return follower{func(ctx context.Context) (*tuple.Batch, error) {
			events, err := subscription.Next(ctx)
			return events.Rows, err
		}, func() { subscription.Close() }}, err
	}
}

func followRemotely(client *clients.Client) func(context.Context, string) (follower, error) {
	return func(ctx context.Context, stream string) (follower, error) {
		subscription, err := client.Subscribe(ctx, stream, clients.SubscribeOptions{})
		return follower{func(ctx context.Context) (*tuple.Batch, error) {
			events, err := subscription.Next(ctx)
			return events.Rows, err
		}, func() { subscription.Close() }}, err
	}
}

// call asks the server for an action, and waits for the answer, which is JSON.
func (m *Model) call(ctx context.Context, action, argument string) (string, error) {
	answers, err := m.follow(ctx, callsStream)
	if err != nil {
		return "", err
	}
	defer answers.close()
	id, text := rand.Text(), tuple.StringValue
	if _, err := m.exec(ctx, insertCall, text(id), text(action), tuple.BoolValue(false), text(argument), text("")); err != nil {
		return "", err
	}
	for {
		rows, err := answers.next(ctx)
		if err != nil {
			return "", err
		}
		for i := range rows.Len() {
			switch answer := (row{rows, i}); {
			case answer.text("id") != id || !answer.value("finished").Bool():
			case answer.text("problem") != "":
				return "", errors.New(answer.text("problem"))
			default:
				return answer.text("json"), nil
			}
		}
	}
}
