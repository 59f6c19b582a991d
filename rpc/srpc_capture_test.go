package rpc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/rpc/internal/srpc/srpctest"
)

// These are offsets in a captured frame and in SRPC's header.
const (
	udpAt, payloadAt  = 34, 42
	commandAt, dataAt = 9, 16
	connectCommand    = 1
	qackCommand       = 4
)

// A replayedClient stands for one of the sockets in the capture.
type replayedClient struct {
	socket   *net.UDPConn
	seen     map[string]bool // This is used to detect retransmissions.
	early    [][]byte        // These datagrams arrived for a connection other than the awaited one.
	recorded []byte          // This is the subport of the server's callback in the capture.
	actual   []byte          // This is the same subport in this run.
}

// TestSRPCCapturedSession replays the clients' side of a session captured from the
// original Cache. The server must send the same bytes as the original did, except for
// timestamps, its choice of subport, error messages and QACKs.
func TestSRPCCapturedSession(t *testing.T) {
	file := must(os.Open(testenv.Shared(t, "spec", "srpc-session.pcap")))
	defer file.Close()
	capture := must(populators.OpenCapture(file))
	_, server := openSRPC(t)
	clients := map[uint16]*replayedClient{}
	compared := 0
	for number := 1; ; number++ {
		frame, err := capture.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		from, to := binary.BigEndian.Uint16(frame.Data[udpAt:]), binary.BigEndian.Uint16(frame.Data[udpAt+2:])
		datagram, port := bytes.Clone(frame.Data[payloadAt:]), max(from, to) // The server's port is 987, the lower one.
		c := clients[port]
		if c == nil {
			c = &replayedClient{seen: map[string]bool{}}
			c.socket, _ = srpctest.Listen(t, "127.0.0.1")
			clients[port] = c
		}
		if from == port {
			must(c.socket.WriteToUDPAddrPort(c.translate(datagram, port), server))
			continue
		}
		if datagram[commandAt] == qackCommand || c.seen["recorded"+string(datagram)] {
			continue
		}
		c.seen["recorded"+string(datagram)] = true
		got := c.read(t, datagram)
		if reason := bytes.Index(got, []byte("_failed: ")); reason >= 0 {
			got = withData(got, slices.Concat(got[dataAt:reason], []byte("_failed<|>0<|>0<|>\n")))
		}
		if !bytes.Equal(blankTimes(got), blankTimes(datagram)) {
			t.Fatalf("packet %d:\ngot  %q\nwant %q", number, got, datagram)
		}
		compared++
	}
	if compared != 27 {
		t.Errorf("compared %d packets", compared)
	}
}

// translate rewrites a client's datagram to use this run's port and subport.
func (c *replayedClient) translate(datagram []byte, port uint16) []byte {
	if c.recorded != nil && bytes.HasPrefix(datagram, c.recorded) {
		copy(datagram, c.actual)
	}
	before, after, found := bytes.Cut(datagram, []byte(" "+strconv.Itoa(int(port))+" "))
	if !found {
		return datagram
	}
	return withData(datagram, slices.Concat(before[dataAt:], []byte(" "+strconv.Itoa(c.socket.LocalAddr().(*net.UDPAddr).Port)+" "), after))
}

// read returns the server's next new datagram on the same connection as want, rewritten to use the capture's subport.
func (c *replayedClient) read(t *testing.T, want []byte) []byte {
	for {
		for i, got := range c.early {
			if got[commandAt] == connectCommand && want[commandAt] == connectCommand {
				c.recorded, c.actual = want[:4], bytes.Clone(got[:4])
			}
			if c.actual != nil && bytes.HasPrefix(got, c.actual) {
				copy(got, c.recorded)
			}
			if bytes.HasPrefix(got, want[:4]) {
				c.early = slices.Delete(c.early, i, i+1)
				return got
			}
		}
		buf := make([]byte, 2048)
		_ = c.socket.SetReadDeadline(time.Now().Add(time.Minute))
		n, err := c.socket.Read(buf)
		if err != nil {
			t.Fatalf("waiting for %q: %v", want, err)
		}
		if got := buf[:n]; got[commandAt] != qackCommand && !c.seen[string(got)] {
			c.seen[string(got)], c.early = true, append(c.early, got)
		}
	}
}

// withData returns a datagram that is the only piece of a message.
func withData(header, data []byte) []byte {
	length := binary.BigEndian.AppendUint16(nil, uint16(len(data)))
	return slices.Concat(header[:dataAt-4], length, length, data)
}

func blankTimes(datagram []byte) []byte { return hexTimes.ReplaceAll(datagram, []byte("@T@")) }
