package model

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// A Notifier is somewhere that the server sends alerts.
type Notifier struct {
	Name    string `json:"name"` // that of its flag
	To      string `json:"to"`   // its address, without anything secret
	Problem string `json:"problem"`
	Lost    int64  `json:"lost"`
}

// Notifiers are those of a running server.
type Notifiers interface {
	List() []Notifier
	// Test sends each a message at once. A Problem then says why one did not take it.
	Test(context.Context) []Notifier
}

// A TestResult says whether a notifier took a test message.
type TestResult struct {
	Name  string `json:"name"`
	To    string `json:"to"`
	Error string `json:"error"` // empty if it did
}

func (m *Model) callNotifiers(ctx context.Context, action string) (all []Notifier, err error) {
	answer, err := m.call(ctx, action, "")
	if errors.Is(err, cache.ErrNotFound) || errors.Is(err, clients.ErrNotFound) { // the server has neither a household nor a notifier
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte(answer), &all)
	return all, err
}

// TestAlerts has the server send a test message everywhere that it sends alerts.
func (m *Model) TestAlerts(ctx context.Context) (results []TestResult, err error) {
	tested, err := m.callNotifiers(ctx, callTestNotifiers)
	if err == nil && len(tested) == 0 {
		err = refusef(ErrNotFound, "the server sends alerts nowhere: start it with --ntfy, --slack, --discord, --telegram, --webhook or --mqtt")
	}
	for _, n := range tested {
		results = append(results, TestResult{n.Name, n.To, n.Problem})
	}
	return results, err
}

func (m *Model) notifierRoutes() []wire.Route {
	return []wire.Route{
		route("GET /api/household/notifiers", "list notifiers", m.getNotifiers),
		route("POST /api/household/notifiers/test", "send a test alert", m.postNotifiersTest),
	}
}

type notifierList struct {
	Notifiers []Notifier `json:"notifiers"`
}

func (m *Model) getNotifiers(ctx context.Context, _ wire.RouteRequest) (notifierList, error) {
	running, err := m.callNotifiers(ctx, callListNotifiers)
	if err != nil {
		return notifierList{}, err
	}
	list := notifierList{[]Notifier{}}
	for _, n := range running {
		found, err := selectRows(ctx, m, func(r row) Notifier { return Notifier{n.Name, n.To, r.text("problem"), r.integer("lost")} },
			"select problem, lost from Notifiers where name = ?", tuple.StringValue(n.Name))
		if err != nil {
			return notifierList{}, err
		}
		list.Notifiers = append(list.Notifiers, found...)
	}
	return list, nil
}

type testResultList struct {
	Results []TestResult `json:"results"`
}

func (m *Model) postNotifiersTest(ctx context.Context, _ wire.RouteRequest) (testResultList, error) {
	results, err := m.TestAlerts(ctx)
	return testResultList{results}, err
}
