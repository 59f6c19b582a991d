package populators_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// A quicClient seals Initial packets. TShark vouches for it.
type quicClient struct {
	version     uint32
	salt, label string
	initialType byte
	firstID     string // the connection ID that gives the keys
	number      byte
}

var (
	quicOne   = quicClient{version: 1, salt: "38762cf7f55934b34d179ae6a4c80cadccbb7f0a", label: "quic", firstID: "original"}
	quicTwo   = quicClient{version: 0x6b3343cf, salt: "0dede3def700a6db819381be6e269dcbf9bd2ed9", label: "quicv2", initialType: 1, firstID: "original"}
	quicDraft = quicClient{version: 0xff00001d, salt: "afbfec289993d24c9e9786f19c6111e04390a899", label: "quic", firstID: "original"}
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func twoByteVarint(n int) []byte { return []byte{0x40 | byte(n>>8), byte(n)} }

func cryptoFrame(message []byte, from, to int) []byte {
	return slices.Concat([]byte{6}, twoByteVarint(from), twoByteVarint(to-from), message[from:to])
}

func (c *quicClient) initial(connectionID string, frames ...[]byte) []byte {
	sign := func(key []byte, text string) []byte {
		h := hmac.New(sha256.New, key)
		h.Write([]byte(text))
		return h.Sum(nil)
	}
	expand := func(secret []byte, label string, size byte) []byte {
		return sign(secret, string([]byte{0, size, byte(6 + len(label))})+"tls13 "+label+"\x00\x01")[:size]
	}
	secret := expand(sign(sure(hex.DecodeString(c.salt)), c.firstID), "client in", 32)
	body := append(slices.Concat(frames...), make([]byte, 20)...)
	header := slices.Concat(binary.BigEndian.AppendUint32([]byte{0xc1 | c.initialType<<4}, c.version),
		[]byte{byte(len(connectionID))}, []byte(connectionID), []byte{0, 0}, twoByteVarint(2+len(body)+16), []byte{0, c.number})
	nonce := expand(secret, c.label+" iv", 12)
	nonce[11] ^= c.number
	c.number++

	packet := sure(cipher.NewGCM(sure(aes.NewCipher(expand(secret, c.label+" key", 16))))).Seal(slices.Clone(header), nonce, body, header)
	mask, numberAt := make([]byte, 16), len(header)-2
	sure(aes.NewCipher(expand(secret, c.label+" hp", 16))).Encrypt(mask, packet[numberAt+4:])
	packet[0] ^= mask[0] & 0x0f
	packet[numberAt] ^= mask[1]
	packet[numberAt+1] ^= mask[2]
	return packet
}

func TestQUIC(t *testing.T) {
	message := craft.ClientHello("quic.example", [32]byte{1}, 1500)
	for _, c := range []quicClient{quicOne, quicTwo, quicDraft} {
		ping, ack := []byte{1}, []byte{3, 9, 0, 1, 0, 1, 1, 1, 0, 0}
		coalesced := append(c.initial("original", cryptoFrame(message, 900, 1200), ping), c.initial("original", cryptoFrame(message, 0, 500))...)
		last := c.initial("the server's", ack, cryptoFrame(message, 1100, len(message)), cryptoFrame(message, 400, 1000))
		r := newRig(t).send(toWeb6.UDP(coalesced, 0), toWeb6.UDP(last, 0), toWeb6.UDP(last, 0))

		c.firstID = "after a retry"
		r.send(toWeb6.UDP(c.initial(c.firstID, cryptoFrame(message, 0, len(message))), 0))

		c.firstID = "a new connection"
		other := craft.ClientHello("other.example", [32]byte{2}, 0)
		r.send(toWeb6.UDP(c.initial(c.firstID, cryptoFrame(other, 0, len(other))), 0)).flush()
		expectLines(t, c.salt, r.rows("Urls", "proto host uri cnt"), "17 quic.example  1", "17 other.example  1")
		expectLines(t, "warnings", r.traffic.Stats().Warnings())
	}
}

// tshark returns a field of each frame.
func tshark(t *testing.T, link int, field string, frames ...[]byte) []string {
	file, path := craft.PcapHeader(link, 1<<16), filepath.Join(t.TempDir(), "frames.pcap")
	for _, frame := range frames {
		file = craft.AppendRecord(file, noon, frame, len(frame))
	}
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "tshark"), "-n", "-r", path, "-T", "fields", "-e", field).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func TestTSharkOpensTheSameInitials(t *testing.T) {
	message := craft.ClientHello("quic.example", [32]byte{1}, 1200)
	var frames [][]byte
	for i, c := range []quicClient{quicOne, quicTwo, quicDraft} {
		c.firstID += string(rune('0' + i))
		ends := between("192.168.1.2:4000"+c.firstID[len("original"):], "203.0.113.9:443")
		frames = append(frames, ends.UDP(c.initial(c.firstID, cryptoFrame(message, 0, len(message))), 0))
	}
	expectLines(t, "names", newRig(t).send(frames...).flush().rows("Urls", "host"),
		tshark(t, craft.LinkEthernet, "tls.handshake.extensions_server_name", frames...)...)
}
