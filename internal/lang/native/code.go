package native

import (
	"crypto/sha256"
	"errors"
	"os"
	"runtime"
	"sync"
	"unsafe"
	"weak"

	"github.com/hwcache/hwcache/internal/data/accountant"
)

// The errors of [Load], besides those of the system and the accountant.
var (
	ErrTooLarge = errors.New("the machine code is too large")
	ErrFull     = errors.New("the memory for machine code is full")
)

// Code is machine code in executable pages. They are freed once it is garbage.
type Code struct{ pages []byte }

// Address returns where the code starts.
func (c *Code) Address() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(c.pages))) }

type digest = [sha256.Size]byte

// loaded is all the code in the process.
var loaded = struct {
	sync.Mutex
	byDigest map[digest]weak.Pointer[Code]
	bytes    int64
}{byDigest: map[digest]weak.Pointer[Code]{}}

// Available returns nil if this process can run machine code, and otherwise the reason. It finds out by trying, once.
var Available = sync.OnceValue(func() error {
	pages, err := mapCode([]byte{0})
	if err == nil {
		unmapCode(pages)
	}
	return err
})

// MappedBytes returns the size of the pages that hold code.
func MappedBytes() int64 {
	loaded.Lock()
	defer loaded.Unlock()
	return loaded.bytes
}

// Load makes an assembler's code executable. Equal code is mapped once, so a thousand
// programs of one shape share their pages, and their place in the processor's caches.
func Load(a *Assembler) (*Code, error) {
	if a.Len() > MaxCodeBytes {
		return nil, ErrTooLarge
	}
	text := a.finish()
	pageSize := os.Getpagesize()
	m := mapping{digest: sha256.Sum256(text), bytes: int64((len(text) + pageSize - 1) / pageSize * pageSize)}
	// The accountant may wait for a cache's locks, so it is asked before the lock here is taken.
	m.account = accountant.ProcessAccount(accountant.Automata)
	if _, err := m.account.Resize(m.bytes); err != nil {
		return nil, err
	}
	code, isNew, err := m.findOrMap(text)
	if isNew {
		runtime.AddCleanup(code, mapping.free, m)
	} else {
		m.account.Close()
	}
	return code, err
}

// A mapping is what is needed to free a Code that has gone.
type mapping struct {
	digest  digest
	pages   []byte
	bytes   int64
	account *accountant.Account
}

func (m *mapping) findOrMap(text []byte) (code *Code, isNew bool, err error) {
	loaded.Lock()
	defer loaded.Unlock()
	if code := loaded.byDigest[m.digest].Value(); code != nil {
		return code, false, nil
	}
	if loaded.bytes+m.bytes > MaxMappedBytes {
		return nil, false, ErrFull
	}
	if m.pages, err = mapCode(text); err != nil {
		return nil, false, err
	}
	code = &Code{m.pages}
	loaded.byDigest[m.digest] = weak.Make(code)
	loaded.bytes += m.bytes
	return code, true, nil
}

func (m mapping) free() {
	unmapCode(m.pages)
	m.account.Close()
	loaded.Lock()
	defer loaded.Unlock()
	loaded.bytes -= m.bytes
	if loaded.byDigest[m.digest].Value() == nil { // Otherwise the same code has been loaded again.
		delete(loaded.byDigest, m.digest)
	}
}
