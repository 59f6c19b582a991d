package leasefile

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// noon is 1767614400 seconds since 1970.
var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

const odhcpdSample = `192.168.1.20	tablet.lan	tablet
# br-lan 000100012c000000020000000001 1a2b tablet 1767618000 14 128 fd00::14/128 2001:db8::14/128
fd00::14	tablet.lan	tablet
# br-lan 0003000102000000000a 1 - -1 4 62
# br-lan 020000000001 ipv4 tablet 1767618000 c0a80114 32 192.168.1.20/32
# br-lan 02:00:00:00:00:0A ipv4 - -1 c0a80115 32 192.168.1.21/32
# br-guest 2:0:0:0:0:3 ipv4 broken\x20Ann\x27s\x20phone 1767614410 c0a80216 32 192.168.2.22/32
# br-lan 020000000004 ipv4 broken\x20old TV 1767618000 c0a80117 32 192.168.1.23/32
# br-lan 020000000005 ipv4 released 0 c0a80118 32 192.168.1.24/32
# br-lan 020000000006 ipv4 expired 1767614400 c0a80119 32 192.168.1.25/32
`

const keaHeader = "address,hwaddr,client_id,valid_lifetime,expire,subnet_id,fqdn_fwd,fqdn_rev,hostname,state,user_context,pool_id\n"

const keaSample = keaHeader + `192.168.1.20,02:00:00:00:00:09,,86400,1767700000,1,0,0,earlier,0,,0
192.168.1.20,02:00:00:00:00:01,01:02,3600,1767618000,1,1,1,tablet.example.com.,0,{ "a": 1&#x2c "b": 2 },0
192.168.1.21,02:00:00:00:00:02,,4294967295,1767600000,1,0,0,tv&#x2c den,0,,0
192.168.9.22,02:00:00:00:00:03,,86400,1767690000,9,0,0,moved,0,,0
192.168.1.22,02:00:00:00:00:03,,60,1767614410,1,0,0,moved,0,,0
192.168.1.23,02:00:00:00:00:04,,3600,1767618000,1,0,0,deleted,0,,0
192.168.1.23,02:00:00:00:00:04,,0,1767618000,1,0,0,deleted,0,,0
192.168.1.24,02:00:00:00:00:05,,3600,1767618000,1,0,0,declined,0,,0
192.168.1.24,,,86400,1767700000,1,0,0,,1,,0
192.168.1.25,02:00:00:00:00:06,,3600,1767618000,1,0,0,released,3,,0
192.168.1.26,02:00:00:00:00:07,,3600,1767614400,1,0,0,expired,0,,0
`

const iscSample = `# The format of this file is documented in the dhcpd.leases(5) manual page.
authoring-byte-order little-endian;
failover peer "pair" state { my state normal at 1 2026/01/05 10:00:00; }
lease 192.168.1.20 {
  binding state active;
  hardware ethernet 02:00:00:00:00:09;
}
server-duid "\000\001{;";
lease 192.168.1.20 {
  starts 1 2026/01/05 10:00:00;
  ends 1 2026/01/05 12:00:10;
  binding state active;
  next binding state free;
  rewind binding state free;
  hardware ethernet 02:00:00:00:00:01;
  uid "\001\002}#\"\\";
  on expiry { if a { ends 1 2000/01/01 00:00:00; } }
  client-hostname "Ann\342\200\231s \"pad\"; #1";
}
lease 192.168.1.21 { ends never; binding state active; hardware ethernet 02:00:00:00:00:02; }
lease 192.168.1.22 {
  ends epoch 1767618000; # Mon Jan 05 13:00:00 2026
  binding state active; hardware ethernet 02:00:00:00:00:03; client-hostname "tv";
}
lease 192.168.1.23 { binding state active; hardware ethernet 02:00:00:00:00:04; }
lease 192.168.1.23 { binding state free; next binding state active; hardware ethernet 02:00:00:00:00:04; }
lease 192.168.1.24 { ends 1 2026/01/05 12:00:00; binding state active; hardware ethernet 02:00:00:00:00:05; }
lease 192.168.1.25 { binding state abandoned; }
host fixed { dynamic; hardware ethernet 02:00:00:00:00:06; fixed-address 192.168.1.26; }
ia-na "\001" { iaaddr 2001:db8::10 { binding state active; } }
`

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		sample string
		want   map[string]Lease
		damage map[string]string // what is appended, and the error
	}{
		{
			odhcpdSample,
			map[string]Lease{
				"02:00:00:00:00:01": {"192.168.1.20", "tablet"}, "02:00:00:00:00:0a": {"192.168.1.21", ""},
				"02:00:00:00:00:03": {"192.168.2.22", "Ann's phone"}, "02:00:00:00:00:04": {"192.168.1.23", "old TV"},
			},
			map[string]string{
				"# br-lan 020000000007 ipv4 cut 17":          "line 11: an IPv4 lease of odhcpd has 9 fields, but this has 6",
				"# br-lan 0207 ipv4 a -1 1 32 10.0.0.1/32\n": `line 11: "0207" is not a MAC`,
			},
		},
		{
			keaSample,
			map[string]Lease{
				"02:00:00:00:00:01": {"192.168.1.20", "tablet"}, "02:00:00:00:00:02": {"192.168.1.21", "tv, den"}, "02:00:00:00:00:03": {"192.168.1.22", "moved"},
			},
			map[string]string{
				"192.168.1.20,02:00":                         "line 13: the header names 12 columns, but this has 2",
				"address,duid,expire\n2001:db8::1,00:01,9\n": "line 13: this file has Kea's IPv6 leases, which are not read; name the IPv4 one, usually kea-leases4.csv",
			},
		},
		{
			iscSample,
			map[string]Lease{
				"02:00:00:00:00:01": {"192.168.1.20", `Ann’s "pad"; #1`}, "02:00:00:00:00:02": {"192.168.1.21", ""}, "02:00:00:00:00:03": {"192.168.1.22", "tv"},
			},
			map[string]string{
				"lease 192.168.1.20 {\n  starts 1":                    "line 31: the lease has no closing brace",
				"lease 10.0.0.1 {\n  starts 1\nlease 10.0.0.2 {\n}\n": "line 31: the lease has no closing brace",
				"lease 192.168.1.20 { ends soon; }\nlease x {}":       `line 31: "soon" is not a time (2 entries were skipped in all)`,
			},
		},
	} {
		texts := map[string]string{c.sample: "<nil>", "\r\n" + strings.ReplaceAll(c.sample, "\n", "\r\n\r\n"): "<nil>"}
		for damage, err := range c.damage {
			texts[c.sample+damage] = err
		}
		for text, wantErr := range texts {
			table, err := Parse(text)
			// In each sample, a lease has 10 seconds left.
			if got, unchangedFor := table.At(noon); !maps.Equal(got, c.want) || unchangedFor != 10*time.Second || fmt.Sprint(err) != wantErr {
				t.Errorf("%s\ngives %v for %v, %v\nwant  %v, %s", text, got, unchangedFor, err, c.want, wantErr)
			}
		}
	}
}

func TestOtherFilesAreNamedAsSuch(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "<nil>",
		"# no leases yet\n":    "<nil>",
		"address;hwaddr\n":     `line 1: "address;hwaddr" is not a lease of dnsmasq, odhcpd, Kea or ISC dhcpd`,
		"address,mac\n":        "line 1: the header of a Kea lease file names the column hwaddr, but this does not",
		"Leases\n" + keaHeader: "line 1: a Kea lease file begins with its header",
		strings.ReplaceAll(keaSample, "\n", "\r"): "line 1: the lines end in carriage returns alone, which Kea does not write",
	} {
		if _, err := Parse(text); fmt.Sprint(err) != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func readLeases(t *testing.T, r *Reader) map[string]Lease {
	t.Helper()
	text, err := r.Read()
	if err != nil {
		t.Fatal(err)
	}
	table, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	leases, _ := table.At(noon)
	return leases
}

func TestAcceptanceFiles(t *testing.T) {
	for _, server := range []string{"odhcpd", "kea", "isc"} {
		got := readLeases(t, &Reader{Path: testenv.Shared(t, "exporters", "leases", server+".leases")})
		if !maps.Equal(got, map[string]Lease{"02:00:00:00:00:01": {"192.168.1.20", "tablet"}}) {
			t.Errorf("%s: %v", server, got)
		}
	}
}

func TestKeaKeepsItsLeasesThroughACleanup(t *testing.T) {
	r := &Reader{Path: filepath.Join(t.TempDir(), "kea-leases4.csv")}
	row := func(n int, name string) string {
		return fmt.Sprintf("10.0.0.%d,02:00:00:00:00:0%d,,3600,1767618000,1,0,0,%s,0,,0\n", n, n, name)
	}
	const older = "address,hwaddr,client_id,valid_lifetime,expire,subnet_id,fqdn_fwd,fqdn_rev,hostname\n10.0.0.1,02:00:00:00:00:01,,3600,1767618000,1,0,0,a\n"
	previous, merged := older+"10.0.0.2,02:00:00:00:00:02,,3600,1767618000,1,0,0,stale\n", keaHeader+row(1, "a")+row(2, "b")
	for i, files := range []map[string]string{
		{".2": previous, "": keaHeader + row(2, "b")},
		{".2": previous, ".1": keaHeader + row(2, "b"), "": keaHeader},
		{".2": previous, ".completed": merged, "": keaHeader},
		{".2": merged, "": keaHeader},
	} {
		for _, suffix := range []string{"", ".1", ".2", ".completed"} {
			_ = os.Remove(r.Path + suffix) // if it is there
			if text, ok := files[suffix]; ok {
				if err := os.WriteFile(r.Path+suffix, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got := readLeases(t, r); !maps.Equal(got, map[string]Lease{"02:00:00:00:00:01": {"10.0.0.1", "a"}, "02:00:00:00:00:02": {"10.0.0.2", "b"}}) {
			t.Errorf("step %d: %v", i, got)
		}
	}
}

func TestAFileIsReadAgainOnlyIfItMayHaveChanged(t *testing.T) {
	r := &Reader{Path: filepath.Join(t.TempDir(), "leases")}
	now := time.Now().Add(time.Hour) // so that a slow run cannot make it old
	for _, step := range []struct {
		text     string
		modified time.Time
		want     string
	}{{"a", now, "a"}, {"b", now, "b"}, {"c", noon, "c"}, {"d", noon, "c"}, {"ee", noon, "ee"}} {
		if err := os.WriteFile(r.Path, []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(r.Path, step.modified, step.modified); err != nil {
			t.Fatal(err)
		}
		if got, err := r.Read(); got != step.want || err != nil {
			t.Errorf("after writing %q: %q, %v", step.text, got, err)
		}
	}
}
