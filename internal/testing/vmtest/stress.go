package vmtest

import (
	"math/rand/v2"
	"runtime"
)

// Choices returns random numbers that follow a script, one byte for each, and then a fixed sequence.
// A fuzzer that changes the script thus steers a generator of programs, whose every product is valid.
func Choices(script []byte) *rand.Rand { return rand.New(&scripted{script, rand.NewPCG(1, 1)}) }

type scripted struct {
	script []byte
	then   rand.Source
}

func (s *scripted) Uint64() uint64 {
	if len(s.script) == 0 {
		return s.then.Uint64()
	}
	choice := s.script[0]
	s.script = s.script[1:]
	return uint64(choice)*0x0101010101010101 | 1<<32 // in every byte, as a choice may use high bits or low
}

// Script returns random bytes for Choices.
func Script(seed, length int) []byte {
	script := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(script) // it cannot fail
	return script
}

// Allocated returns the bytes that f allocates, which unlike its time are the same on a busy machine.
func Allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
