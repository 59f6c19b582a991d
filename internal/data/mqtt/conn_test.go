package mqtt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"
)

// readAll decodes bytes that come in pieces of some size.
func readAll(data []byte, size int) (got []string) {
	c := new(Conn)
	for piece := range slices.Chunk(data, size) {
		c.in = append(c.in, piece...)
		for p := new(Packet); ; {
			more, err := c.Next(p)
			if err != nil {
				return append(got, err.Error())
			} else if !more {
				break
			}
			got = append(got, fmt.Sprintf("%d %d %#x %s %.5s %t %t", p.Kind, p.ID, p.Code, p.Topic, p.Payload, p.Again, p.Size > MaxPacketBytes))
		}
	}
	return got
}

// samplePackets are written by the library, except the last.
func samplePackets(payload string) []byte {
	c := new(Conn)
	c.send(&packets.Publish{Topic: "a", QoS: 1, PacketID: 7, Duplicate: true, Payload: []byte(payload), Properties: &packets.Properties{ContentType: "x"}})
	c.send(&packets.Publish{Topic: "b", Properties: new(packets.Properties)})
	c.send(&packets.Puback{PacketID: 300, ReasonCode: packets.PubackNotAuthorized, Properties: new(packets.Properties)})
	c.send(&packets.Pingresp{})
	_ = c.Publish(1, "too large", nil)
	c.maxPacket = 100
	_ = c.Publish(2, "c", []byte("ours"))
	return c.out
}

func TestPacketsAreReadInAnyPieces(t *testing.T) {
	for _, length := range []int{5, 200, MaxPacketBytes + 1} {
		want := []string{
			fmt.Sprint("3 7 0x0 a xxxxx true ", length > MaxPacketBytes),
			"3 0 0x0 b  false false", "4 300 0x87   false false", "13 0 0x0   false false", "3 2 0x0 c ours false false",
		}
		for _, size := range []int{1, 3, 1 << 30} {
			if got := readAll(samplePackets(strings.Repeat("x", length)), size); !slices.Equal(got, want) {
				t.Errorf("a payload of %d in pieces of %d: got %q", length, size, got)
			}
		}
	}
}

func FuzzPackets(f *testing.F) {
	f.Add(samplePackets("hello"))
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if whole, bytewise := readAll(data, len(data)+1), readAll(data, 1); !slices.Equal(whole, bytewise) {
			t.Errorf("whole, it gives %q, and byte by byte %q", whole, bytewise)
		}
	})
}
