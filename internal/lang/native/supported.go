//go:build (linux || darwin) && (amd64 || arm64)

package native

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supported reports whether this build can run machine code.
const Supported = true

// Enter runs code from an address until it returns. The caller must keep its [Code] alive meanwhile.
func Enter(address uintptr, arg0, arg1 unsafe.Pointer)

// mapCode copies code to new pages, which become executable only as they stop being writable.
// The kernel then brings the processor's instruction cache up to date.
func mapCode(code []byte) ([]byte, error) {
	pages, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("no memory for machine code: %w", err)
	}
	copy(pages, code)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		unmapCode(pages)
		return nil, fmt.Errorf("the system refuses executable memory: %w", err)
	}
	return pages, nil
}

// unmapCode could fail only in a process that has all the mappings that it may. The pages then stay, unused.
func unmapCode(pages []byte) { _ = unix.Munmap(pages) }
