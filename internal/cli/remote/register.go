package remote

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/clients"
)

// maxRenames bounds the names that Register tries.
const maxRenames = 100

// Register starts an automaton that lasts as long as its subscription. One that is renamable
// takes the first free name of x, x-2, x-3 and so on, so that several people can run one file at once.
func Register(ctx context.Context, client *clients.Client, automaton clients.AutomatonSpec, renamable bool) (*clients.Subscription, error) {
	subscription, err := client.Register(ctx, automaton)
	for stem, n := automaton.Name, 2; err != nil && renamable && n <= maxRenames && isRunning(ctx, client, automaton.Name); n++ {
		automaton.Name = fmt.Sprint(stem, "-", n)
		subscription, err = client.Register(ctx, automaton)
	}
	return subscription, err
}

func isRunning(ctx context.Context, client *clients.Client, name string) bool {
	status, _ := client.Status(ctx) // if this fails, the registration's own error is the one to show
	return slices.ContainsFunc(status.Automata, func(a clients.WorkerStatus) bool { return a.Name == name && !a.Stopped })
}
