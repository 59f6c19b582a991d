package leasefile

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sample = `1767600000 02:00:00:00:00:0A 192.168.1.10 laptop 01:02:00:00:00:00:0a
1767500000 02:00:00:00:00:0a 192.168.2.10 laptop *
1767600000 02:00:00:00:00:0b 192.168.1.99 old *
0 02:00:00:00:00:0b 192.168.1.11 * *
1767600000 20- 192.168.1.12 infiniband ff:00:01
duid 00:01:00:01:2c:00:00:00:02:00:00:00:00:01
1767600000 T1234 2001:db8::10 laptop 00:04:01:02
vendorclass 192.168.1.10 4d:53
`

func TestParse(t *testing.T) {
	want := map[string]Lease{"02:00:00:00:00:0a": {"192.168.1.10", "laptop"}, "02:00:00:00:00:0b": {"192.168.1.11", ""}}
	for text, wantErr := range map[string]string{
		sample: "<nil>",
		strings.ReplaceAll(sample, "\n", "\r\n\r\n"): "<nil>",
		sample + "1767600000 02:00":                  "line 9: a dnsmasq lease has an expiry time, a MAC, an address, a name and a client id, but this has 2 fields",
		"1 a b c d\r1 a b c d\n" + sample:            "line 1: a dnsmasq lease has an expiry time, a MAC, an address, a name and a client id, but this has 10 fields",
		"soon a b c\n1 a b c\n" + sample:             `line 1: "soon" is not an expiry time (2 entries were skipped in all)`,
		"1 02:00 10.0.0.1 c\n" + sample:              `line 1: "02:00" is not a MAC`,
		"1 02:00:00:00:00:0c 10.0.0 c\n" + sample:    `line 1: "10.0.0" is not an IP address`,
	} {
		table, err := Parse(text)
		if got, _ := table.At(noon); !maps.Equal(got, want) || fmt.Sprint(err) != wantErr {
			t.Errorf("%q\ngives %v, %v\nwant %s", text, got, err, wantErr)
		}
	}
}

func TestReadRefusesWhatIsNoLeaseFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "leases")
	for size, ok := range map[int]bool{16 << 20: true, 16<<20 + 1: false} {
		if err := os.WriteFile(path, make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := (&Reader{Path: path}).Read(); (err == nil) != ok {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
	if _, err := (&Reader{Path: filepath.Dir(path)}).Read(); err == nil {
		t.Error("read a folder")
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{sample, odhcpdSample, keaSample, iscSample} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		table, _ := Parse(text)
		leases, _ := table.At(noon)
		for mac, lease := range leases {
			hardware, _ := net.ParseMAC(mac)
			if address, _ := netip.ParseAddr(lease.Address); hardware.String() != mac || !address.Is4() {
				t.Fatalf("%q has the lease %+v", mac, lease)
			}
		}
	})
}
