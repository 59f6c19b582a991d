package main

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// visitPage sends a request from a host as a phone would, with no token, and returns the status, the final URL and the page.
// A form makes it a POST. It trusts no certificate of the router's.
func (r *router) visitPage(from *testnet.Host, address, form string, headers ...string) string {
	r.Helper()
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == ""]
	request, err := http.NewRequestWithContext(r.Context(), method, address, strings.NewReader(form))
	if err != nil {
		r.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{DialContext: from.DialContext, DisableKeepAlives: true}}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", response.Request.URL, " ", regexp.MustCompile(`(?s)<style>.*</style>`).ReplaceAllString(string(page), ""))
}

func (r *router) expectIn(page string, wanted ...string) {
	r.Helper()
	for _, want := range wanted {
		if !strings.Contains(page, want) {
			r.Fatalf("no %q in:\n%s", want, page)
		}
	}
}

// serveWeb answers port 80 of a host with its own word.
func serveWeb(t *testing.T, host *testnet.Host, word string) {
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, word) })}
	listener := host.Listen(80)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
}

func webOf(address netip.Addr) string {
	return "http://" + netip.AddrPortFrom(address, 80).String() + "/generate_204"
}

func TestABlockedDeviceIsLedToItsPageAndAsksForMore(t *testing.T) {
	for _, listenOn := range []string{"0.0.0.0", "192.168.77.1"} {
		t.Run(listenOn, func(t *testing.T) {
			r := newEnforcingRouter(t, "--http", listenOn+":8987")
			sibling, own := r.Clients[1], fmt.Sprintf("http://%s:8987/me", r.Router.IPv4)
			serveWeb(t, r.Server, "the Internet")
			serveWeb(t, r.Router, "the router's pages")
			r.hwcache("device", "name", r.mac, "tablet")
			r.hwcache("device", "name", sibling.MAC.String(), "laptop")
			r.hwcache("allowance", "set", "tablet", "100kB", "--per", "week")
			r.child.Fetch(r.Server, r.Server.IPv4, 100_000)
			r.awaitBlocked(true)

			page := r.visitPage(r.child, webOf(r.Server.IPv4), "", "Host", "connectivitycheck.example.com")
			r.expectIn(page, "200 "+own, "tablet", "No Internet for now", "allowance for the week is used up", " of 100 kB")
			if listenOn == "0.0.0.0" {
				r.expectIn(r.visitPage(r.child, webOf(r.Server.IPv6), ""), fmt.Sprintf("200 http://[%s]:8987/me", r.Router.IPv6), "tablet")
			}
			r.expectIn(r.visitPage(r.child, webOf(r.Router.IPv4), ""), "the router's pages")
			r.expectIn(r.visitPage(sibling, webOf(r.Server.IPv4), ""), "the Internet")
			theirs := r.visitPage(sibling, own, "", "X-Forwarded-For", r.child.IPv4.String())
			if r.expectIn(theirs, "laptop", "You are online"); strings.Contains(theirs, "tablet") || strings.Contains(page, "laptop") {
				t.Errorf("a page tells of another device:\n%s\n%s", theirs, page)
			}
			r.expectIn(r.visitPage(r.child, own, "", "Host", "rebound.example.com:8987"), "403 ")
			r.expectIn(r.visitPage(r.child, strings.Replace(own, "/me", "/api/household/devices", 1), ""), "certificate") // the rest still needs TLS

			form := "note=homework&token=" + regexp.MustCompile(`name="token" value="([^"]+)`).FindStringSubmatch(page)[1]
			r.expectIn(r.visitPage(r.child, own, form, "Origin", "http://other.example.com"), "403 ")
			r.expectIn(r.visitPage(sibling, own, form), "403 ")
			r.expectIn(r.visitPage(r.child, own, form), "200 ", "There is no answer yet")
			r.expectIn(r.visitPage(r.child, own, form), "429 ", "You can ask again")
			r.await("select name, message like '%They say: “homework”' from Alerts where kind = 'request'", "tablet true")

			r.expectIn(r.hwcache("request", "list"), "waiting  homework")
			r.hwcache("request", "grant", "tablet", "1GB")
			r.awaitBlocked(false)
			r.expectIn(r.visitPage(r.child, webOf(r.Server.IPv4), ""), "the Internet")
		})
	}
}

func TestBeingLedToThePageCostsNothing(t *testing.T) {
	r := newEnforcingRouter(t)
	r.hwcache("device", "deny", r.mac)
	r.awaitBlocked(true)
	r.await("select count(*) > 0 from Addresses where macaddr = '"+r.mac+"' and family(ipaddr) = 4", "true")
	r.expectIn(r.visitPage(r.child, webOf(r.Server.IPv4), ""), "No Internet for now")
	r.awaitCounted("down + up", 0, 0)
}
