package rpc

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/clients"
)

// A client is a connection, or a stream of server-sent events.
type client interface {
	describe() clients.ConnectionStatus
}

// A roster knows who is connected, and who was lately cut off.
type roster struct {
	logger *slog.Logger

	mu        sync.Mutex
	numbered  int64
	connected map[client]int64 // with their numbers
	cutOffs   []clients.CutOff
	everCut   int64
	second    time.Time // when logged was last zero
	logged    int
	unlogged  int64
}

// number returns the next client's number.
func (r *roster) number() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.numbered++
	return r.numbered
}

func (r *roster) add(c client, number int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.connected == nil {
		r.connected = map[client]int64{}
	}
	r.connected[c] = number
}

func (r *roster) remove(c client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.connected, c)
}

// noteCutOff keeps a cut-off for status and logs it. Anyone who can connect can cause
// one, so only a few a second are logged, and the next line counts the rest.
func (r *roster) noteCutOff(cut clients.CutOff) {
	attributes := []any{"client", cut.Client, "reason", cut.Reason}
	if len(cut.Following) > 0 {
		attributes = append(attributes, "following", cut.Following)
	}
	r.mu.Lock()
	r.everCut++
	if r.cutOffs = append(r.cutOffs, cut); len(r.cutOffs) > keptCutOffs {
		r.cutOffs = slices.Delete(r.cutOffs, 0, 1)
	}
	if time.Since(r.second) >= time.Second {
		r.second, r.logged = time.Now(), 0
	}
	if r.logged++; r.logged > loggedCutOffs {
		r.unlogged++
		r.mu.Unlock()
		return
	}
	if r.unlogged > 0 {
		attributes, r.unlogged = append(attributes, "others_not_logged", r.unlogged), 0
	}
	r.mu.Unlock()
	r.logger.Warn("cut off a client", attributes...)
}

func (r *roster) cutOffCount() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.everCut
}

func (r *roster) status() ([]clients.ConnectionStatus, []clients.CutOff) {
	r.mu.Lock()
	connected := slices.SortedFunc(maps.Keys(r.connected), func(a, b client) int { return cmp.Compare(r.connected[a], r.connected[b]) })
	cutOffs := append([]clients.CutOff{}, r.cutOffs...)
	r.mu.Unlock()
	statuses := make([]clients.ConnectionStatus, len(connected))
	for i, c := range connected {
		statuses[i] = c.describe()
	}
	return statuses, cutOffs
}

func (c *conn) describe() clients.ConnectionStatus {
	return clients.ConnectionStatus{
		Client:    c.name,
		Role:      c.role().String(),
		Since:     c.since,
		Requests:  c.requests.Load(),
		Backlog:   int64(c.out.Backlog()),
		Following: c.handles.following(),
	}
}
