package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// browserOn returns an HTTP client on a host, which trusts only the certificate in a data folder.
func browserOn(t *testing.T, host *testnet.Host, data string) *http.Client {
	trust, err := endpoint.Trust(filepath.Join(data, "tls.crt"))
	if err != nil {
		t.Fatal(err)
	}
	return &http.Client{Transport: &http.Transport{DialContext: host.DialContext, DisableKeepAlives: true, TLSClientConfig: trust}}
}

// A lanServer is a server on a router, with both of its listeners open to the LAN.
type lanServer struct {
	*testnet.Network
	t         *testing.T
	data      string
	process   *testnet.Process
	rpc, http string // host:port
}

func newLANServer(t *testing.T, flags ...string) *lanServer {
	t.Parallel()
	s := &lanServer{Network: testnet.New(t, testnet.Options{Clients: 2}), t: t, data: t.TempDir()}
	s.rpc, s.http = fmt.Sprint(s.Router.IPv4, ":7987"), fmt.Sprint(s.Router.IPv4, ":8987")
	s.restart(flags...)
	return s
}

func (s *lanServer) restart(flags ...string) {
	if s.process != nil {
		if err := s.process.Stop(); err != nil {
			s.t.Fatal(err)
		}
	}
	s.process = startInHost(s.t, s.Router, append([]string{"serve", "--data", s.data, "--listen", "0.0.0.0:7987", "--http", "0.0.0.0:8987"}, flags...)...)
}

// expect runs a program on a host, and requires some text in its output.
func (s *lanServer) expect(want string, host *testnet.Host, program string, args ...string) {
	s.t.Helper()
	p := host.Start(exec.Command(program, args...))
	if err := p.Wait(); !strings.Contains(p.Output(), want) {
		s.t.Errorf("%s %q: %v, want %q in:\n%s", program, args, err, want, p.Output())
	}
}

func (s *lanServer) query(want string, host *testnet.Host, server string, flags ...string) {
	s.t.Helper()
	s.expect(want, host, "hwcache", append([]string{"query", "--server", server, "--token-file", filepath.Join(s.data, adminTokenName), "select 40000 + 2"}, flags...)...)
}

func (s *lanServer) curl(want string, host *testnet.Host, args ...string) {
	s.t.Helper()
	s.expect(want, host, testenv.Program(s.t, "curl"), append([]string{"-sSi", "--noproxy", "*"}, args...)...)
}

func (s *lanServer) bearer(file string) string {
	return "-HAuthorization: Bearer " + readToken(s.t, s.data, file)
}

func (s *lanServer) trust() string { return filepath.Join(s.data, "tls.crt") }

// fingerprint returns that of the certificate which a client gets.
func (s *lanServer) fingerprint() string {
	response, err := browserOn(s.t, s.Clients[0], s.data).Get("https://" + s.http)
	if err != nil {
		s.t.Fatal(err)
	}
	response.Body.Close()
	certificate := response.TLS.PeerCertificates[0]
	if certificate.NotBefore.Unix() > 0 || certificate.NotAfter.Year() < 9999 || certificate.IsCA {
		s.t.Errorf("valid from %v to %v; an authority: %v", certificate.NotBefore, certificate.NotAfter, certificate.IsCA)
	}
	fingerprint := strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate.Raw)), " ", ":")
	awaitOutput(s.t, s.process, "\ntls     SHA-256 "+fingerprint+"\n")
	return fingerprint
}

func TestTokensCrossTheLANOnlyUnderTLS(t *testing.T) {
	s := newLANServer(t)
	phone, admin := s.Clients[0], s.bearer(adminTokenName)
	s.query("40002", phone, s.rpc)
	s.query("40002", phone, "tls://"+s.rpc)
	s.query("40002", phone, "tls://"+s.rpc, "--tls-ca", s.trust())
	s.query("40002", phone, fmt.Sprintf("[%s]:7987", s.Router.IPv6))
	s.query("only over TLS", phone, "tcp://"+s.rpc)
	s.expect("needs a token", phone, "hwcache", "status", "--server", s.rpc)

	s.curl(`{"role":"admin"}`, phone, "--cacert", s.trust(), admin, "https://"+s.http+"/api/session")
	s.curl("; Secure", phone, "--cacert", s.trust(), "-d", `{"token":"`+readToken(t, s.data, readTokenName)+`"}`, "https://"+s.http+"/api/session")
	s.curl("Location: https://"+s.http+"/a%2Fb?c=d\r\n", phone, "http://"+s.http+"/a%2Fb?c=d")
	s.curl("<title>hwcache</title>", phone, "-L", "--cacert", s.trust(), "http://"+s.http)
	s.curl("403 Forbidden", phone, admin, "http://"+s.http+"/api/session")
	s.curl("403 Forbidden", phone, "-d", "{}", "http://"+s.http+"/api/session")
	s.curl("200 OK", phone, "http://"+s.http+"/healthz")

	// Programs on the router itself need no change.
	s.query("40002", s.Router, "127.0.0.1:7987")
	s.curl(`{"role":"admin"}`, s.Router, admin, "http://127.0.0.1:8987/api/session")

	s.restart("--plaintext")
	s.query("40002", phone, "tcp://"+s.rpc)
	s.query("does not speak TLS", phone, s.rpc)
	s.curl(`{"role":"admin"}`, phone, admin, "http://"+s.http+"/api/session")
}

func TestTheServerKeepsItsCertificate(t *testing.T) {
	s := newLANServer(t)
	first := s.fingerprint()
	s.Router.IP("address add 192.168.77.250/24 dev " + testnet.LAN)
	s.restart()
	if s.fingerprint() != first {
		t.Error("a new address changed the certificate")
	}
	s.query("40002", s.Clients[0], "192.168.77.250:7987")

	s.restart("--http-host", "router.test")
	s.curl("200 OK", s.Clients[0], "--cacert", s.trust(), "--connect-to", "::"+s.http, "https://router.test:8987")
	named := s.fingerprint()
	if err := os.WriteFile(filepath.Join(s.data, "tls.key"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s.restart()
	if s.fingerprint() == named || !strings.Contains(s.process.Output(), "the certificate is damaged") {
		t.Errorf("after its key was lost:\n%s", s.process.Output())
	}
}

func TestAGuesserIsSlowedAndNobodyElse(t *testing.T) {
	s := newLANServer(t)
	guesser, start := s.Clients[0], time.Now()
	wrong := writeServeFile(t, "wrong.token", "not-the-right-token")
	for range 5 {
		s.curl("401", guesser, "--cacert", s.trust(), "-HAuthorization: Bearer guess", "https://"+s.http+"/metrics")
		s.curl("401", guesser, "--cacert", s.trust(), "-d", `{"token":"guess"}`, "https://"+s.http+"/api/session")
		s.query("the token is wrong", guesser, s.rpc, "--token-file", wrong)
	}
	if took := time.Since(start); took < 5*time.Second {
		t.Errorf("15 guesses took %v", took)
	}
	awaitOutput(t, s.process, fmt.Sprint("address=", guesser.IPv4, " wrong=1 "))
	s.query("40002", s.Clients[1], s.rpc)
}

// TestChromiumTakesTheCertificate accepts it by its key alone, as a person does who has checked the fingerprint.
func TestChromiumTakesTheCertificate(t *testing.T) {
	chromium, s := testenv.Program(t, "chromium"), newLANServer(t)
	response, err := browserOn(t, s.Clients[0], s.data).Get("https://" + s.http)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	key := sha256.Sum256(response.TLS.PeerCertificates[0].RawSubjectPublicKeyInfo)
	s.expect("Sign in</h1>", s.Clients[0], chromium, "--headless", "--no-sandbox", "--disable-gpu", "--no-proxy-server", "--disable-background-networking",
		"--user-data-dir="+shortTempDir(t), "--ignore-certificate-errors-spki-list="+base64.StdEncoding.EncodeToString(key[:]),
		"--virtual-time-budget=10000", "--dump-dom", "http://"+s.http)
}
