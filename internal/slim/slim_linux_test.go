package slim

import (
	"runtime"
	"testing"

	"github.com/google/gopacket/layers"
)

func TestOnlyUnknownTypesAreForgotten(t *testing.T) {
	before := layers.EthernetTypeMetadata
	Gopacket()
	runtime.GC()
	forgotten := 0
	for i, now := range &layers.EthernetTypeMetadata {
		switch was := before[i]; {
		case now.LayerType != was.LayerType, was.Name != "UnknownEthernetType" && now.Name != was.Name:
			t.Fatalf("EtherType %#x was %s, and has changed", i, was.Name)
		case now.DecodeWith == nil:
			forgotten++
		}
	}
	if forgotten < 60_000 {
		t.Errorf("only %d entries were freed", forgotten)
	}
}
