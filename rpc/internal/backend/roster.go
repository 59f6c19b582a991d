package backend

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
)

// A Client is a connection, or a stream of server-sent events.
type Client interface {
	Describe() clients.ConnectionStatus
}

// A Roster lists the connected clients, and those that were recently cut off.
type Roster struct {
	cache      *cache.Cache
	lastNumber atomic.Int64

	mu           sync.Mutex
	connected    []Client // oldest first
	cutOffs      []clients.CutOff
	totalCutOffs int64
	logLimit     logLimit
}

func newRoster(c *cache.Cache) *Roster { return &Roster{cache: c} }

// Name returns what to call a new client at peer.
func (r *Roster) Name(peer string) string { return fmt.Sprintf("#%d %s", r.lastNumber.Add(1), peer) }

// Add lists a client in the status.
func (r *Roster) Add(client Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.connected = append(r.connected, client)
}

// Remove undoes Add.
func (r *Roster) Remove(client Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.connected = slices.DeleteFunc(r.connected, func(other Client) bool { return other == client })
}

// NoteCutOff keeps a cut-off for the status and logs it.
func (r *Roster) NoteCutOff(client string, reason error, following []string) {
	cut := clients.CutOff{Client: client, Time: r.cache.Now().UTC(), Reason: Message(reason).Message, Following: following}
	attributes := []any{"client", client, "reason", reason}
	if len(following) > 0 {
		attributes = append(attributes, "following", following)
	}
	r.mu.Lock()
	r.totalCutOffs++
	r.cutOffs = append(r.cutOffs, cut)
	if len(r.cutOffs) > keptCutOffs {
		r.cutOffs = slices.Delete(r.cutOffs, 0, 1)
	}
	attributes = r.logLimit.admit(attributes...)
	r.mu.Unlock()
	if attributes != nil {
		r.cache.Logger().Warn("cut off a client", attributes...)
	}
}

// CutOffs returns the number of cut-offs since the server started.
func (r *Roster) CutOffs() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.totalCutOffs
}

func (r *Roster) status() ([]clients.ConnectionStatus, []clients.CutOff) {
	r.mu.Lock()
	connected, cutOffs := slices.Clone(r.connected), append([]clients.CutOff{}, r.cutOffs...)
	r.mu.Unlock()
	statuses := make([]clients.ConnectionStatus, len(connected))
	for i, client := range connected {
		statuses[i] = client.Describe()
	}
	return statuses, cutOffs
}
