package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// secret is a single label of a domain name, so that it also appears unbroken in DNS's wire format.
const secret = "privatematter"

// browse looks up a site and visits it over HTTP and TLS. It returns when the
// capture has inserted all the resulting rows.
func (r *router) browse() {
	r.StartDnsmasq()
	site := secret + "." + testnet.Domain
	if _, err := r.child.Resolver(r.Router.IPv4).LookupHost(r.Context(), site+"."); err != nil {
		r.Fatal(err)
	}
	for _, message := range [][]byte{craft.HTTPRequest(site, "/"+secret), craft.HandshakeRecord(craft.ClientHello(site, [32]byte{1}, 0))} {
		near, far := r.child.Connect(r.Server, r.Server.IPv4)
		if _, err := near.Write(message); err != nil {
			r.Fatal(err)
		}
		if _, err := io.ReadFull(far, make([]byte, len(message))); err != nil {
			r.Fatal(err)
		}
	}
	sendDiscards(r.T, r.Network, 1)
	r.await("select count(*) > 0 from Flows where dport = 9", "true")
	r.hwcache("history") // This command flushes the counts to disk.
}

// keepEverything archives every stream that is filled from packets.
func (r *router) keepEverything() {
	r.hwcache("query", "create stream Heads as select istream(head) from Packets")
	for _, table := range []string{"Urls", "Dns", "Packets", "Flows", "Traffic"} {
		r.hwcache("query", "alter table "+table+" archived")
	}
	r.stop()
	r.start() // Restart, so that the capture fills Packets from the first packet.
}

// expectTables requires a text to be in just these tables.
func (r *router) expectTables(text string, want ...string) {
	r.Helper()
	var got []string
	for _, table := range strings.Fields(r.hwcache("query", "--format", "csv", "select name from hwcache.tables order by name"))[1:] {
		if table != "Timer" && strings.Contains(r.hwcache("query", "--format", "csv", "select * from "+table), text) {
			got = append(got, table)
		}
	}
	if !slices.Equal(got, want) {
		r.Errorf("%s is in the tables %q, want %q", text, got, want)
	}
}

// expectFiles stops the server, and requires a text to be in just these of its files. Its log counts as one.
func (r *router) expectFiles(text string, want ...string) {
	r.Helper()
	r.stop()
	entries, err := os.ReadDir(r.data)
	if err != nil {
		r.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		if content, err := os.ReadFile(filepath.Join(r.data, entry.Name())); err != nil {
			r.Fatal(err)
		} else if bytes.Contains(content, []byte(text)) {
			got = append(got, entry.Name())
		}
	}
	if strings.Contains(r.process.Output(), text) {
		got = append(got, "the log")
	}
	if !slices.Equal(got, want) {
		r.Errorf("%s is in %q, want %q", text, got, want)
	}
}

func TestBrowsingIsKeptOnlyInMemory(t *testing.T) {
	r := newRouter(t, "--interface", testnet.LAN)
	r.browse()
	r.await("select count(*) from Urls", "2")
	r.hwcache("sites") // which has the sums by site published
	r.expectTables(secret, "Dns", "SiteRequests", "SiteTraffic", "Urls")
	r.expectTables(r.Server.IPv4.String(), "Dns", "Flows", "Traffic", "Urls")
	r.expectFiles(secret)
	r.expectFiles(r.Server.IPv4.String())
}

func TestNoBrowsingLeavesNoName(t *testing.T) {
	r := newRouter(t, "--interface", testnet.LAN, "--no-browsing")
	r.keepEverything()
	r.browse()
	r.await(fmt.Sprintf("select count(*) >= 2 from Packets where daddr = '%s' and proto = 6 and payload > 0", r.Server.IPv4), "true")
	r.expectTables(secret)
	r.expectFiles(secret)
	r.expectFiles(r.Server.IPv4.String(), "archive.db")
}

// The steps are those of docs/reference/trust.md.
func TestWhatWasRecordedCanBeErased(t *testing.T) {
	r := newRouter(t, "--interface", testnet.LAN)
	r.keepEverything()
	r.browse()
	r.child.RequestLease("alicespad")
	r.await("select count(*) from Devices where name = 'alicespad'", "1")
	r.expectFiles(secret, "archive.db")
	r.expectFiles(r.mac, "archive.db", "hwcache.db", "hwcache.db.good")

	r.flags = []string{"--household"} // Run with no source, so that nothing is learnt again.
	r.start()
	r.hwcache("device", "erase", "alicespad")
	for _, text := range []string{secret, r.Server.IPv4.String(), r.mac, "alicespad"} {
		r.expectFiles(text)
	}
}
