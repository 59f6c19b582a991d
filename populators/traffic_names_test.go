package populators_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
)

// segments returns a SYN and then one frame for each part of a stream.
func segments(ends craft.Ends, parts ...string) [][]byte {
	seq := uint32(0xfffffff0) // soon wraps round
	frames := [][]byte{ends.TCP(craft.Segment{Seq: seq - 1, Flags: craft.SYN})}
	for _, part := range parts {
		frames = append(frames, ends.TCP(craft.Segment{Seq: seq, Flags: craft.ACK, Payload: []byte(part)}))
		seq += uint32(len(part))
	}
	return frames
}

func get(uri string) string { return string(craft.HTTPRequest("example.org", uri)) }

func hello(name string) string {
	return string(craft.HandshakeRecord(craft.ClientHello(name, [32]byte{1}, 100)))
}

func TestRequestsAndHellos(t *testing.T) {
	long := "/" + strings.Repeat("a", 20_000)
	for _, test := range []struct {
		name  string
		parts []string
		want  []string
	}{
		{"the same twice", []string{get("/a"), get("/a")}, []string{"example.org /a 2"}},
		{"bare line feeds", []string{"M-SEARCH * HTTP/1.1\nhOST:\t a.example:81 \n\n\r\n" + get("/a")},
			[]string{"a.example:81 * 1", "example.org /a 1"}},
		{"no host", []string{"GET /old HTTP/1.0\r\n\r\n"}, []string{" /old 1"}},
		{"a long URI", []string{get(long)}, []string{"example.org " + long + " 1"}},
		{"a URI over the limit", []string{get(long + long)}, []string{"example.org " + (long + long)[:32<<10-4] + " 1"}},
		{"a long cookie", []string{"GET / HTTP/1.1\r\nCookie: " + long + long, "\r\nHost: h\r\n\r\n"}, []string{"h / 1"}},
		{"a request in a body", []string{fmt.Sprintf("PUT /f HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n\r\n", len(get("/no"))), get("/no"), get("/b")},
			[]string{"h /f 1", "example.org /b 1"}},
		{"through a proxy", []string{"CONNECT a.example:443 HTTP/1.1\r\nHost: a.example:443\r\n\r\n", hello("a.example")},
			[]string{"a.example:443 a.example:443 1", "a.example  1"}},
		{"STARTTLS", []string{"EHLO laptop\r\n", "STARTTLS\r\n", hello("mail.example")}, []string{"mail.example  1"}},
		{"behind a load balancer", []string{"PROXY TCP4 192.0.2.1 192.0.2.2 1 443\r\n" + hello("a.example")}, []string{"a.example  1"}},
		{"nothing after a name", []string{hello("a.example"), hello("b.example"), get("/")}, []string{"a.example  1"}},
		{"other protocols", []string{"OPTIONS rtsp://tv RTSP/1.0\r\n\r\n", "PRI * HTTP/2.0\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"}, nil},
		{"an unfinished header", []string{"GET / HTTP/1.1\r\nHost: h\r\n"}, nil},
	} {
		for skip, handshake := range []string{"with a handshake", "without"} {
			r := newRig(t).send(segments(toWeb, test.parts...)[skip:]...).flush()
			expectLines(t, test.name+", "+handshake, r.rows("Urls", "host uri cnt"), test.want...)
		}
	}
}

// scrambled cuts a stream anyhow, and repeats, overlaps and reorders the segments after its SYN.
func scrambled(t *rapid.T, ends craft.Ends, flags uint8, stream string) [][]byte {
	first := rapid.SampledFrom([]uint32{0, 1<<31 - 100, 1<<32 - 100}).Draw(t, "first")
	var frames [][]byte
	for at := 0; at < len(stream); {
		from, to := rapid.IntRange(max(at-20, 0), at).Draw(t, "from"), rapid.IntRange(at+1, min(at+300, len(stream))).Draw(t, "to")
		frame := ends.TCP(craft.Segment{Seq: first + uint32(from), Flags: craft.ACK, Payload: []byte(stream[from:to])})
		frames, at = append(frames, slices.Repeat([][]byte{frame}, rapid.IntRange(1, 2).Draw(t, "copies"))...), to
	}
	return append([][]byte{ends.TCP(craft.Segment{Seq: first - 1, Flags: flags})}, rapid.Permutation(frames).Draw(t, "order")...)
}

// realHello returns the handshake message that Go's TLS client opens with, post-quantum key and all.
func realHello(t *testing.T, name string) []byte {
	client, server := net.Pipe()
	done := make(chan error)
	go func() { done <- tls.Client(client, &tls.Config{ServerName: name}).Handshake() }()
	record := make([]byte, 1<<14)
	n, err := server.Read(record)
	server.Close()
	if handshake := <-done; err != nil {
		t.Fatal(err, handshake)
	}
	return record[5:n]
}

func TestSegmentsInAnyOrder(t *testing.T) {
	requests := get("/1") + "POST /2 HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\nGET /no\r\n" +
		"POST /3 HTTP/1.1\r\nTransfer-Encoding: gzip, Chunked\r\nHost: h\r\n\r\nA;x=y\r\nGET /no \r\n\r\n0\r\nT: 1\r\n\r\n" + get("/1")
	message, resolver := realHello(t, "secret.example"), between("192.168.1.1:53", "192.168.1.2:5000")
	var responses string
	for i, address := range []string{"192.0.2.1", "2001:db8::1"} {
		_, response := craft.DNS(1, fmt.Sprint("n", i, ".example"), 60, netip.MustParseAddr(address))
		responses += string([]byte{0, byte(len(response))}) + string(response)
	}
	rapid.Check(t, func(rt *rapid.T) {
		var records []byte
		for part := range slices.Chunk(message, rapid.IntRange(1, len(message)).Draw(rt, "record")) {
			records = append(records, craft.HandshakeRecord(part)...)
		}
		r := newRig(t).send(scrambled(rt, toWeb, craft.SYN, requests)...).send(scrambled(rt, toWeb6, craft.SYN, string(records))...)
		r.send(scrambled(rt, resolver, craft.SYN|craft.ACK, responses)...).flush()
		got := slices.Concat(r.rows("Urls", "host uri cnt"), r.rows("Dns", "client name ipaddr ttl"), r.traffic.Stats().Warnings())
		want := []string{"example.org /1 2", "h /2 1", "h /3 1", "secret.example  1",
			"192.168.1.2 n0.example 192.0.2.1 60", "192.168.1.2 n1.example 2001:db8::1 60"}
		if !slices.Equal(got, want) {
			rt.Fatalf("got %q", got)
		}
	})
}

func TestLostSegments(t *testing.T) {
	frames := segments(toWeb, "PUT /1 HTTP/1.1\r\nContent-Length: 4\r\n\r\n", "body", get("/2"), get("/lost"), get("/3"))
	r := newRig(t).send(frames[0], frames[1], frames[3], frames[5])
	for second := range 15 {
		r.must(r.traffic.Tick(noon.Add(time.Duration(second) * time.Second)))
	}
	expectLines(t, "rows", r.rows("Urls", "time uri"), "12:00:00.999999999 /1", "12:00:00.999999999 /2", "12:00:11.999999999 /3")
	if got := r.traffic.Stats().Unfinished; got != 1 {
		t.Errorf("%d messages are unfinished, want 1", got)
	}
}

func TestHeldSegmentsAreBounded(t *testing.T) {
	frames := segments(toWeb, slices.Repeat([]string{get("/" + strings.Repeat("a", 1000))}, 300)...)
	r := newRig(t).send(frames[0]).send(frames[2:]...)
	r.must(r.traffic.Tick(noon.Add(time.Second)))
	expectLines(t, "requests", r.rows("Urls", "cnt"), "299")
}

func TestPortsUsedAgain(t *testing.T) {
	second := [][]byte{
		toWeb.TCP(craft.Segment{Seq: 99, Flags: craft.SYN}),
		toWeb.TCP(craft.Segment{Seq: 100, Flags: craft.ACK, Payload: []byte(hello("b.example"))}),
	}
	first := segments(toWeb, hello("a.example"))
	r := newRig(t).send(first...).send(first...).at(2 * time.Minute).send(first[1]).send(second...).flush()
	expectLines(t, "rows", r.rows("Urls", "host cnt"), "a.example 1", "b.example 1")
}

func TestSnapLength(t *testing.T) {
	cut := func(ends craft.Ends, payload string, keep int) []byte {
		return ends.TCP(craft.Segment{Flags: craft.ACK, Payload: []byte(payload[:keep]), Omitted: len(payload) - keep})
	}
	r := newRig(t).send(cut(toWeb, get("/seen"), 42), cut(toWeb.Reverse(), get("/unseen"), 30), cut(toWeb6, hello("a.example"), 90)).flush()
	expectLines(t, "rows", r.rows("Urls", "host uri"), "example.org /seen")
	expectLines(t, "warnings", r.traffic.Stats().Warnings(), "requests, hellos and DNS answers not read because the snap length cut them: 2")
}

func TestFragmentsInAnyOrder(t *testing.T) {
	addresses := []netip.Addr{netip.MustParseAddr("192.0.2.0")}
	for i := range 40 {
		addresses = append(addresses, addresses[i].Next())
	}
	_, response := craft.DNS(1, "Many.example", 5, addresses...)
	rapid.Check(t, func(rt *rapid.T) {
		ends := rapid.SampledFrom([]craft.Ends{between("192.0.2.53:53", "192.168.1.2:5000"), between("[2001:db8::53]:53", "[2001:db8::2]:5000")}).Draw(rt, "ends")
		fragments := rapid.Permutation(ends.Fragments(ends.UDP(response, 0), 7, 8*rapid.IntRange(1, 60).Draw(rt, "size"))).Draw(rt, "order")
		r := newRig(t).send(fragments[0]).send(fragments...).flush()
		if got := r.rows("Dns", "name ipaddr"); len(got) != len(addresses) || got[40] != "Many.example 192.0.2.40" {
			rt.Fatalf("got %q", got)
		}
		if got, want := r.sums("Flows", "", "npkts")[0], fmt.Sprint(len(fragments)+1); got != want {
			rt.Fatalf("counted %s packets, want %s", got, want)
		}
		r = newRig(t).send(fragments[0]).at(time.Minute).send(fragments[1:]...).flush()
		if r.tables["Dns"] != nil || r.traffic.Stats().Unfinished != 2 {
			rt.Fatalf("fragments a minute apart gave %v and %+v", r.calls, r.traffic.Stats())
		}
	})
}
