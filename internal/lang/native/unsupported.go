//go:build !((linux || darwin) && (amd64 || arm64))

package native

import (
	"errors"
	"runtime"
	"unsafe"
)

// Supported reports whether this build can run machine code.
const Supported = false

// Enter is never reached, since no code can be loaded.
func Enter(uintptr, unsafe.Pointer, unsafe.Pointer) { panic("native: no code was loaded") }

func mapCode([]byte) ([]byte, error) {
	return nil, errors.New("there is no machine code for " + runtime.GOOS + "/" + runtime.GOARCH)
}

func unmapCode([]byte) {}
