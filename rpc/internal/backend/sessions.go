package backend

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/atomicfile"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/data/wire"
)

// ErrSignedOut is why the requests of a session end when it does.
var ErrSignedOut = wire.Errorf(wire.CodeDenied, "the session has ended: sign in again")

// Sessions lists the browsers that are signed in. Each holds a random ticket. The list has only the ticket's
// signature by the role's token, so its file lets nobody in, and a change of token ends the role's sessions.
type Sessions struct {
	gate *Gate
	file string // empty if they are kept only in memory
	log  *slog.Logger

	saving sync.Mutex // held from a change until it is on disk, and taken before mu
	mu     sync.Mutex
	open   []*session // oldest first
}

type session struct {
	Role      string    `json:"role"`
	Signature string    `json:"signature"`
	Expires   time.Time `json:"expires"`

	life context.Context
	end  context.CancelFunc
}

// OpenSessions loads the sessions in a file. If that is unreadable, everyone has to sign in again.
func OpenSessions(gate *Gate, file string, log *slog.Logger) *Sessions {
	s := &Sessions{gate: gate, file: file, log: log}
	if file == "" {
		return s
	}
	var saved []session
	text, err := textfile.Read(file, maxSessionFileBytes)
	if err == nil {
		err = json.Unmarshal([]byte(text), &saved)
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			log.Warn("cannot read the sessions, so browsers must sign in again", "file", file, "error", err)
		}
		return s
	}
	for _, one := range saved {
		s.add(one)
	}
	return s
}

func (s *Sessions) add(one session) {
	one.life, one.end = context.WithCancel(context.Background())
	s.open = append(s.open, &one)
}

// remove ends the sessions that match.
func (s *Sessions) remove(matches func(*session) bool) {
	s.open = slices.DeleteFunc(s.open, func(one *session) bool {
		if matches(one) {
			one.end()
		}
		return one.life.Err() != nil
	})
}

func (s *Sessions) sign(role Role, ticket string) string {
	return hex.EncodeToString(s.gate.keys[role].Sign("session " + ticket))
}

func (s *Sessions) find(ticket string) (Role, *session) {
	for role := range s.gate.keys {
		signature := s.sign(role, ticket)
		if i := slices.IndexFunc(s.open, func(one *session) bool { return one.Signature == signature }); i >= 0 {
			return role, s.open[i]
		}
	}
	return Guest, nil
}

// Find returns the role that a ticket grants, or Guest, and a context that ends when its session is ended.
func (s *Sessions) Find(ticket string) (Role, context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	role, found := s.find(ticket)
	if found == nil || !time.Now().Before(found.Expires) {
		return Guest, nil
	}
	return role, found.life
}

// Start opens a session and returns its ticket. A role that has too many loses its oldest.
func (s *Sessions) Start(role Role) (ticket string) {
	s.saving.Lock()
	defer s.saving.Unlock()
	ticket, now := rand.Text(), time.Now()
	s.mu.Lock()
	s.remove(func(one *session) bool { return !now.Before(one.Expires) })
	s.add(session{Role: role.String(), Signature: s.sign(role, ticket), Expires: now.Add(SessionLifetime).UTC()})
	sameRole := slices.DeleteFunc(slices.Clone(s.open), func(one *session) bool { return one.Role != role.String() })
	s.remove(func(one *session) bool { return len(sameRole) > maxSessions && one == sameRole[0] })
	s.mu.Unlock()
	if err := s.save(); err != nil {
		s.log.Warn("cannot save the sessions, so browsers may have to sign in again after a restart", "error", err)
	}
	return ticket
}

// End ends a ticket's session, if it has one. After an error the session could come back at a restart.
func (s *Sessions) End(ticket string) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	_, found := s.find(ticket)
	s.remove(func(one *session) bool { return one == found })
	s.mu.Unlock()
	if found == nil || s.save() == nil {
		return nil
	}
	// A full disk still lets the file be removed, which signs everyone out at the next start.
	if err := os.Remove(s.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: the session has ended, but would return at a restart: %w", cache.ErrStorage, err)
	}
	return nil
}

// save writes the file. The caller holds saving, so the list does not change meanwhile.
func (s *Sessions) save() error {
	if s.file == "" {
		return nil
	}
	text, err := json.Marshal(s.open)
	if err != nil {
		return err
	}
	return atomicfile.Write(s.file, text)
}
