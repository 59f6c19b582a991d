package main

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestServeHasTheDashboard(t *testing.T) {
	curl, p := testenv.Program(t, "curl"), startServe(t, nil, "--http", "0")
	got, err := exec.Command(curl, "-si", "--noproxy", "*", p.printed["http"]+"/").Output()
	if page := string(got); !strings.Contains(page, "<title>hwcache</title>") || !strings.Contains(page, "Content-Security-Policy") {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestServeHTTPS(t *testing.T) {
	curl, lender := testenv.Program(t, "curl"), httptest.NewTLSServer(nil)
	lender.Close()
	pair := lender.TLS.Certificates[0]
	key, _ := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	certificate := writeServeFile(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	p := startServe(t, nil, "--http", "0", "--http-host", "router.test", "--tls-cert", certificate,
		"--tls-key", writeServeFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	token, err := os.ReadFile(filepath.Join(p.printed["data"], readTokenName))
	p.check(err)
	for host, want := range map[string]string{"router.test": "; HttpOnly; Secure; SameSite=Strict", "example.com": "200 OK", "other.test": "403 Forbidden"} {
		got, err := exec.Command(curl, "-si", "--noproxy", "*", "--cacert", certificate, "-H", "Host: "+host,
			"-d", `{"token":"`+strings.TrimSpace(string(token))+`"}`, p.printed["http"]+"/api/session").Output()
		if !strings.Contains(string(got), want) {
			t.Errorf("%s: %v\n%s", host, err, got)
		}
	}
	p.terminate()
}

func TestServeSRPC(t *testing.T) {
	if address, open := startServe(t, nil).printed["srpc"]; open {
		t.Errorf("SRPC is on %s unasked", address)
	}
	requireServeFails(t, 2, "not both", nil, "-p", "0", "--srpc", "0")
	p := startServe(t, nil, "-p", "0", "-c", writeServeFile(t, "tables.rc", "# as the original's\ninsert into b values ('1')\ncreate table a (i integer)\n"))
	if !strings.Contains(p.log(), "tables.rc:2:") {
		t.Errorf("the bad line is not in the log:\n%s", p.log())
	}
	socket, err := net.Dial("udp4", p.printed["srpc"])
	p.check(err)
	defer socket.Close()
	p.check(socket.SetDeadline(time.Now().Add(time.Minute)))
	for _, step := range [][2]string{
		{"port\x00\x00\x00\x01\x00\x01\x01\x01HWDB\x00", "port\x00\x00\x00\x01\x00\x02\x01\x01"},
		{"port\x00\x00\x00\x02\x00\x03\x01\x01\x00\x14\x00\x14SQL:select * from a\x00", "0<|>Success<|>0<|>0<|>\n"},
	} {
		_, err := socket.Write([]byte(step[0]))
		for buf, n := make([]byte, 100), 0; err == nil && !strings.HasSuffix(string(buf[:n]), step[1]); {
			n, err = socket.Read(buf)
		}
		p.check(err)
	}
	p.terminate()
}
