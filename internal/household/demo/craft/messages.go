package craft

import (
	"net/netip"
	"slices"
	"strings"
)

// vector joins the parts and prefixes their length, in width bytes, as TLS does.
func vector(width int, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(be.AppendUint32(nil, uint32(len(body)))[4-width:], body...)
}

// ClientHello returns a TLS 1.3 handshake message. The name comes last, after so many bytes of padding.
func ClientHello(name string, random [32]byte, padding int) []byte {
	extensions := vector(2,
		[]byte{0, 43}, vector(2, vector(1, []byte{3, 4})),
		[]byte{0, 21}, vector(2, make([]byte, padding)),
		[]byte{0, 0}, vector(2, vector(2, []byte{0}, vector(2, []byte(name)))))
	session, suites, compression := vector(1), vector(2, []byte{0x13, 1, 0x13, 2}), vector(1, []byte{0})
	return append([]byte{1}, vector(3, []byte{3, 3}, random[:], session, suites, compression, extensions)...)
}

// HandshakeRecord wraps all or part of a handshake message in a TLS record.
func HandshakeRecord(part []byte) []byte { return append([]byte{22, 3, 1}, vector(2, part)...) }

// HTTPRequest returns a GET request.
func HTTPRequest(host, uri string) []byte {
	return []byte("GET " + uri + " HTTP/1.1\r\nHost: " + host + "\r\nAccept: */*\r\n\r\n")
}

// DNS returns a query for the kind of address that the first answer has, and the response.
func DNS(id uint16, name string, ttl uint32, answers ...netip.Addr) (query, response []byte) {
	typeAndClass := func(address netip.Addr) []byte {
		if address.Is4() {
			return []byte{0, 1, 0, 1}
		}
		return []byte{0, 28, 0, 1}
	}
	var question []byte
	for label := range strings.SplitSeq(name+".", ".") {
		question = append(question, vector(1, []byte(label))...)
	}
	question = append(question, typeAndClass(answers[0])...)
	message := func(flags, answers uint16) []byte {
		header := be.AppendUint16(be.AppendUint16(be.AppendUint16(be.AppendUint16(nil, id), flags), 1), answers)
		return slices.Concat(header, make([]byte, 4), question)
	}
	response = message(0x8180, uint16(len(answers)))
	for _, address := range answers {
		sameName := []byte{0xc0, 12}
		response = slices.Concat(response, sameName, typeAndClass(address), be.AppendUint32(nil, ttl), vector(2, address.AsSlice()))
	}
	return message(0x0100, 0), response
}

// Types of DHCP message.
const (
	Discover = 1
	Offer    = 2
	Request  = 3
	Decline  = 4
	Ack      = 5
	Release  = 7
)

// DHCP returns a message that names a client, and from a server gives it an address on a /24.
func DHCP(kind byte, client MAC, offered netip.Addr, hostname string) []byte {
	b := make([]byte, 236)
	copy(b, []byte{1, 1, 6, 0})
	copy(b[4:], client[2:]) // the transaction id
	copy(b[28:], client[:])
	b = append(b, 0x63, 0x82, 0x53, 0x63, 53, 1, kind)
	if kind == Offer || kind == Ack {
		b[0] = 2
		copy(b[16:], offered.AsSlice())
		b = append(b, 1, 4, 255, 255, 255, 0)
	}
	if hostname != "" {
		b = append(append(b, 12), vector(1, []byte(hostname))...)
	}
	return append(b, 255)
}
