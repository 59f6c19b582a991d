// Package slim gives back memory that a library filled at start-up and that hwcache never reads.
package slim

import (
	"os"
	"unsafe"

	"github.com/google/gopacket/layers"
)

// Gopacket frees the 5 MiB that gopacket's tables spend on saying, of each of 131,000
// EtherTypes and PPP protocols, that it is unknown. Afterwards gopacket.NewPacket cannot
// be used on such frames, so this is for a program, not a library. Our decoders pick
// each layer themselves.
func Gopacket() {
	for _, table := range [][]layers.EnumMetadata{layers.EthernetTypeMetadata[:], layers.PPPTypeMetadata[:]} {
		unknown, from := table[len(table)-2].Name, 0
		for i := range len(table) + 1 {
			if i == len(table) || table[i].Name != unknown {
				zeroWholePages(table[from:i])
				from = i + 1
			}
		}
	}
}

func zeroWholePages(entries []layers.EnumMetadata) {
	if len(entries) == 0 {
		return
	}
	page := os.Getpagesize()
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&entries[0])), len(entries)*int(unsafe.Sizeof(entries[0])))
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % uintptr(page))
	if size := (len(memory) - skip) / page * page; size > 0 {
		release(memory[skip : skip+size])
	}
}
