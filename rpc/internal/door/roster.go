package door

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
)

// A Client is a connection, or a stream of server-sent events.
type Client interface {
	Describe() clients.ConnectionStatus
}

// A Roster knows who is connected, and who was lately cut off.
type Roster struct {
	cache *cache.Cache
	named atomic.Int64

	mu        sync.Mutex
	connected []Client // oldest first
	cutOffs   []clients.CutOff
	everCut   int64
	second    time.Time // when logged was last zero
	logged    int
	unlogged  int64
}

func newRoster(c *cache.Cache) *Roster { return &Roster{cache: c} }

// Name returns what to call a new client at peer.
func (r *Roster) Name(peer string) string { return fmt.Sprintf("#%d %s", r.named.Add(1), peer) }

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

// NoteCutOff keeps a cut-off for the status and logs it. Anyone who can connect can cause
// one, so only a few a second are logged, and the next line counts the rest.
func (r *Roster) NoteCutOff(client string, reason error, following []string) {
	cut := clients.CutOff{Client: client, Time: r.cache.Now().UTC(), Reason: Message(reason).Message, Following: following}
	unlogged, log := r.keep(cut)
	if !log {
		return
	}
	attributes := []any{"client", client, "reason", cut.Reason}
	if len(following) > 0 {
		attributes = append(attributes, "following", following)
	}
	if unlogged > 0 {
		attributes = append(attributes, "others_not_logged", unlogged)
	}
	r.cache.Logger().Warn("cut off a client", attributes...)
}

// keep reports whether to log the cut-off and, if so, how many before it were not.
func (r *Roster) keep(cut clients.CutOff) (unlogged int64, log bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.everCut++
	if r.cutOffs = append(r.cutOffs, cut); len(r.cutOffs) > keptCutOffs {
		r.cutOffs = slices.Delete(r.cutOffs, 0, 1)
	}
	if time.Since(r.second) >= time.Second {
		r.second, r.logged = time.Now(), 0
	}
	if r.logged++; r.logged > loggedCutOffs {
		r.unlogged++
		return 0, false
	}
	unlogged, r.unlogged = r.unlogged, 0
	return unlogged, true
}

// CutOffs returns how many there have ever been.
func (r *Roster) CutOffs() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.everCut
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
