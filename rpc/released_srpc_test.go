package rpc

import (
	"encoding/binary"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/rpc/internal/srpc/srpctest"
)

func TestReleasedSRPC(t *testing.T) {
	r := &transcript{t: t}
	recordDatagrams(r)
	recordMessages(r)
	r.hold("srpc.txt")
}

// datagram builds a packet for the connection named "port".
func datagram(call, command, piece, pieces byte, rest string) []byte {
	return append([]byte{'p', 'o', 'r', 't', 0, 0, 0, call, 0, command, piece, pieces}, rest...)
}

// pieceOf returns the body of a packet that carries message[from:to].
func pieceOf(message string, from, to int) string {
	lengths := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, uint16(len(message))), uint16(to-from))
	return string(lengths) + message[from:to]
}

// recordDatagrams acts as a client without using package srpc.
func recordDatagrams(r *transcript) {
	const connect, query, rack, disconnect, fragment, fack, ping, seqno = 1, 3, 6, 7, 9, 10, 11, 13
	f, server := openSRPC(r.t)
	f.exec(createNumbered)
	socket, _ := srpctest.Listen(r.t, "127.0.0.1")
	check(socket.SetDeadline(time.Now().Add(time.Minute)))
	seen := map[string]bool{}
	hear := func(label string) {
		for buf := make([]byte, 2048); ; {
			// Skip retransmissions and QACKs, because they depend on timing.
			if got := buf[:must(socket.Read(buf))]; got[commandAt] != qackCommand && !seen[string(got)] {
				seen[string(got)] = true
				r.note("%s: answer %q", label, shorten(got))
				return
			}
		}
	}
	send := func(label string, packet []byte) {
		r.note("%s: send %q", label, shorten(packet))
		must(socket.WriteToUDP(packet, net.UDPAddrFromAddrPort(server)))
	}
	exchange := func(label string, packet []byte) { send(label, packet); hear(label) }

	short, long := "SQL:select 1 as n\x00", "SQL:select '"+strings.Repeat("x", 1020)+"' as s\x00"
	exchange("CONNECT", datagram(1, connect, 1, 1, "HWDB\x00"))
	exchange("QUERY", datagram(2, query, 1, 1, pieceOf(short, 0, len(short))))
	send("RACK", datagram(2, rack, 1, 1, ""))
	exchange("FRAGMENT", datagram(3, fragment, 1, 2, pieceOf(long, 0, 1024)))
	exchange("QUERY that ends a long request", datagram(3, query, 2, 2, pieceOf(long, 1024, len(long))))
	exchange("FACK", datagram(3, fack, 1, 2, ""))
	send("RACK of a long reply", datagram(3, rack, 2, 2, ""))
	exchange("PING", datagram(3, ping, 1, 1, ""))
	exchange("SEQNO", datagram(0, seqno, 1, 1, ""))
	exchange("DISCONNECT", datagram(0, disconnect, 1, 1, ""))
}

// shorten replaces a long run of x with its length.
func shorten(packet []byte) []byte {
	return regexp.MustCompile("x{10,}").ReplaceAllFunc(packet, func(run []byte) []byte { return fmt.Appendf(nil, "<%d x>", len(run)) })
}

// wording matches the parts of a reply that are not promised: our own error
// messages, and values that differ between runs.
var wording = regexp.MustCompile(`(_failed: |Error: |why<\|>\n|cache: |port=)[^|]*?(<\|>| near line)`)

func recordMessages(r *transcript) {
	_, server := openSRPC(r.t)
	c := dialHWDB(r.t, server, "Handler", 0)
	note := func(label, message string) { r.note("%q: %q", label, wording.ReplaceAllString(message, "$1...$2")) }
	for _, request := range []string{
		"SQL:create table T (n integer, s varchar(8))\n",
		"SQL:create persistenttable P (k varchar(8) primary key, b boolean, r real, t tstamp)",
		`SQL:insert into P values ("a b", 'true', '1.5', '@0000000000000001@')`,
		`SQL:insert into P values ("a b", 'false', '2.5', '@0000000000000002@') on duplicate key update`,
		"SQL:select * from P", "SQL:select sum(r), count(*) from P", "SQL:select * from T", "SQL:show table P",
		`SQL:update P set r += 1.0 where k = "a b"`, "SQL:delete from P where r > 2.0",
		"BULK:2\ninsert into T values ('3', 'a')\nselect n from T\n", "SNAPSHOT:\n",
		"SQL:selct", "nonsense", "SQL:create table P (n integer)", "SQL:insert into No values ('1')", "SQL:select * from No",
		"SQL:update No set r = 1 where k = 1", "SQL:delete from No where r > 2.0", "SQL:show table No", "SQL:unregister 7",
	} {
		note(request, c.call(request))
	}
	note("register a mistake", c.call(c.register("behavior {")))
	note("register", c.call(c.register("subscribe t to T;\nbehavior { send(6 / t.n, t.s, 0.5, true); }")))
	c.call("SQL:insert into T values (2, 'b'), (0, 'c')")
	note("an event", c.event().text)
	note("a fault", c.event().text)
	c.call(c.register("subscribe t to T; behavior { }"))
	note("SQL:unregister 12347", c.call("SQL:unregister 12347"))
}
