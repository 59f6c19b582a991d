package rpc

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/data/wire"
)

func anyCertificate() *tls.Config {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	return &tls.Config{Certificates: lender.TLS.Certificates}
}

func serveTLS(t *testing.T) (*fixture, net.Addr) {
	options := tokens
	options.TLS, options.TLSOnLoopback = anyCertificate(), true
	f := newFixtureWithoutListeners(t, cache.Options{}, options)
	return f, f.serve(must(net.Listen("tcp", "127.0.0.1:0")))
}

// TestReleasedProofOfAToken follows docs/reference/protocol.md, and shares no code with the server.
func TestReleasedProofOfAToken(t *testing.T) {
	f, address := serveTLS(t)
	connect := func() (*rawClient, func(side, token string) string) {
		socket := must(tls.Dial("tcp", address.String(), &tls.Config{InsecureSkipVerify: true}))
		state := socket.ConnectionState()
		return f.connectOn(socket), func(side, token string) string {
			key := sha256.Sum256([]byte(token))
			mac := hmac.New(sha256.New, key[:])
			mac.Write(append([]byte("hwcache-"+side), must(state.ExportKeyingMaterial("EXPORTER-Channel-Binding", nil, 32))...))
			return hex.EncodeToString(mac.Sum(nil))
		}
	}
	for token, role := range map[string]string{"look": "reader", "touch": "admin"} {
		v, proof := connect()
		prints(t, v.call("prove", proof("client", token)), fmt.Sprintf("map[packed:true proof:%s protocol:1 role:%s]", proof("server", token), role))
		prints(t, v.call("ping")["role"], role)
	}
	v, proof := connect()
	v.refused("denied: the token is wrong", "prove", proof("server", "touch"))
	v, proof = connect()
	v.refused("denied: the token for metrics cannot", "prove", proof("client", "count"))
	v, _ = connect()
	v.refused("request: a proof is a string", "prove", "zz")
	f.connect(address).refused("request: a proof needs TLS", "prove", "00")
	f.connect(address).refused("denied: this server takes tokens only over TLS", "auth", "touch")
}

func TestAClientIsNotFooledByAnotherServer(t *testing.T) {
	_, genuine := serveTLS(t)
	// dialMock has a client meet a server that does not know the token, and returns the client's error.
	dialMock := func(token string, serve func(socket io.ReadWriter)) error {
		listener, heard, done := must(tls.Listen("tcp", "127.0.0.1:0", anyCertificate())), new(bytes.Buffer), make(chan struct{})
		defer listener.Close()
		go func() {
			defer close(done)
			socket := must(listener.Accept())
			defer socket.Close()
			serve(struct {
				io.Reader
				io.Writer
			}{io.TeeReader(socket, heard), socket})
		}()
		client, err := clients.Dial(t.Context(), listener.Addr().String(), clients.Options{Token: token, Encryption: clients.EncryptAlways})
		if err == nil {
			client.Close()
		}
		<-done
		if strings.Contains(heard.String(), "touch") {
			t.Error("the client sent its token")
		}
		return err
	}
	echo := func(socket io.ReadWriter) {
		if data, err := wire.NewReader(socket, 4096).Next(); err == nil {
			request := must(wire.Parse(data))
			request.Body.Array()
			must(socket.Write(wire.Append(wire.AppendSuccess(nil, 0), wire.Greeting{Protocol: wire.Version, Role: "admin", Proof: request.Body.Text()})))
		}
	}
	relay := func(socket io.ReadWriter) {
		onward := must(tls.Dial("tcp", genuine.String(), &tls.Config{InsecureSkipVerify: true}))
		defer onward.Close()
		must(onward.Write(must(wire.NewReader(socket, 4096).Next())))
		must(socket.Write(must(wire.NewReader(onward, 4096).Next())))
	}
	if err := dialMock("touch", echo); !strings.Contains(fmt.Sprint(err), "impostor") {
		t.Errorf("a server that echoes the proof: %v", err)
	}
	if err := dialMock("", echo); !errors.Is(err, clients.ErrDenied) {
		t.Errorf("with no token: %v", err)
	}
	if err := dialMock("touch", relay); !errors.Is(err, clients.ErrDenied) {
		t.Errorf("a server in the middle: %v", err)
	}
	check(must(clients.Dial(t.Context(), genuine.String(), clients.Options{Token: "touch", Encryption: clients.EncryptAlways})).Close())
}
