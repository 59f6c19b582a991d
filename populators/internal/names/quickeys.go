package names

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
)

// A quicVersion holds what differs between versions in the protection of Initial packets (RFC 9001 and RFC 9369).
type quicVersion struct {
	salt      string
	label     string
	typeShift byte // added to the numbers of packet types
}

var (
	quic1       = quicVersion{"\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a", "quic", 0}
	quic2       = quicVersion{"\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9", "quicv2", 1}
	quic2Draft  = quicVersion{"\xa7\x07\xc2\x03\xa5\x9b\x47\x18\x4a\x1d\x62\xca\x57\x04\x06\xea\x7a\xe3\xe5\xd3", "quicv2", 1}
	quicDraft29 = quicVersion{"\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99", "quic", 0}
	quicDraft23 = quicVersion{"\xc3\xee\xf7\x12\xc7\x2e\xbb\x5a\x11\xa7\xd2\x43\x2b\xb4\x63\x65\xbe\xf9\xf5\x02", "quic", 0}
	quicDraft22 = quicVersion{"\x7f\xbc\xdb\x0e\x7c\x66\xbb\xe9\x19\x3a\x96\xcd\x21\x51\x9e\xbd\x7a\x02\x64\x4a", "quic", 0}
)

// versionOf returns nil for an unknown number. Those that start with 0xfaceb are Meta's.
func versionOf(number uint32) *quicVersion {
	const draft = 0xff000000
	switch number {
	case 1, draft + 33, draft + 34:
		return &quic1
	case 0x6b3343cf:
		return &quic2
	case 0x709a50c4:
		return &quic2Draft
	case draft + 29, draft + 30, draft + 31, draft + 32:
		return &quicDraft29
	case draft + 23, draft + 24, draft + 25, draft + 26, draft + 27, draft + 28, 0xfaceb002, 0xfaceb00e:
		return &quicDraft23
	case draft + 22, 0xfaceb001:
		return &quicDraft22
	default:
		return nil
	}
}

// initialKeys protect the Initial packets of one client.
type initialKeys struct {
	header cipher.Block
	body   cipher.AEAD
	iv     [12]byte
}

// scratch is memory for opening one packet, as the captured bytes must not change.
type scratch struct {
	mask   [aes.BlockSize]byte
	nonce  [12]byte
	packet []byte
}

func deriveKeys(version *quicVersion, connectionID []byte) (*initialKeys, error) {
	secret, err := hkdf.Extract(sha256.New, connectionID, []byte(version.salt))
	expand := func(label string, length byte) []byte {
		label = "tls13 " + label
		info := string([]byte{0, length, byte(len(label))}) + label + "\x00"
		key, failure := hkdf.Expand(sha256.New, secret, info, int(length))
		err = errors.Join(err, failure)
		return key
	}
	secret = expand("client in", sha256.Size)
	keys := &initialKeys{}
	copy(keys.iv[:], expand(version.label+" iv", 12))
	header, headerErr := aes.NewCipher(expand(version.label+" hp", 16))
	body, bodyErr := aes.NewCipher(expand(version.label+" key", 16))
	if err := errors.Join(err, headerErr, bodyErr); err != nil {
		return nil, err
	}
	keys.header = header
	keys.body, err = cipher.NewGCM(body)
	return keys, err
}

// open returns the frames of a packet, or nil if these are not its keys.
func (k *initialKeys) open(p initial, s *scratch) []byte {
	sampleAt := p.numberAt + 4
	if len(p.packet) < sampleAt+aes.BlockSize {
		return nil
	}
	k.header.Encrypt(s.mask[:], p.packet[sampleAt:])
	s.packet = append(s.packet[:0], p.packet...)
	s.packet[0] ^= s.mask[0] & 0x0f

	// A connection sends few Initials, so the bytes of a packet's number that are left out are zero.
	width := int(s.packet[0]&3) + 1
	s.nonce = k.iv
	for i := range width {
		s.packet[p.numberAt+i] ^= s.mask[1+i]
		s.nonce[len(s.nonce)-width+i] ^= s.packet[p.numberAt+i]
	}
	header, sealed := s.packet[:p.numberAt+width], s.packet[p.numberAt+width:]
	frames, err := k.body.Open(sealed[:0], s.nonce[:], sealed, header)
	if err != nil {
		return nil
	}
	return frames
}
