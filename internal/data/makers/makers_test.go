package makers

import (
	"fmt"
	"testing"
)

func TestMakers(t *testing.T) {
	for mac, want := range map[string]string{
		"3c:22:fb:01:02:03": "Apple",
		"B8-27-EB-01-02-03": "Raspberry Pi Foundation",
		"00:00:0c:00:00:00": "Cisco Systems",
		"20:85:93:b0:00:01": "IOG Products", // a block of 28 bits
		"70:b3:d5:71:90:01": "",             // one of 36 bits, which must not be put down to IEEE
		"74:1a:e0:90:00:01": "",             // whose owner has asked not to be listed
		"3e:22:fb:01:02:03": "",             // random
		"192.168.1.20":      "",
		"":                  "",
	} {
		for range 2 { // the second answer is remembered
			if got := Of(mac); got != want {
				t.Errorf("the maker of %q is %q, want %q", mac, got, want)
			}
		}
	}
}

func TestRandomMACs(t *testing.T) {
	for mac, want := range map[string]bool{"3c:22:fb:01:02:03": false, "3e:22:fb:01:02:03": true, "DA:A1:19:00:00:01": true, "2.2.2.2": false} {
		if IsRandom(mac) != want {
			t.Errorf("IsRandom(%q) is not %v", mac, want)
		}
	}
}

func TestInventedMACsTakeBoundedMemory(t *testing.T) {
	for n := range maxRemembered + 1 {
		Of(fmt.Sprintf("00:00:%02x:%02x:00:00", n>>4, n<<4&0xff))
	}
	if len(remembered.makers) > maxRemembered {
		t.Errorf("%d answers are remembered", len(remembered.makers))
	}
}

func BenchmarkFirstLookUp(b *testing.B) {
	for b.Loop() {
		search(MemberOf([]byte{0x3c, 0x22, 0xfb}), []byte("3c22fb0"))
	}
}
