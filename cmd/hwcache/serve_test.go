package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/locate"
)

func writeServeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestServeNeedsNoSetUp(t *testing.T) {
	state := filepath.Join(t.TempDir(), strings.Repeat("too-long-for-a-socket-", 6))
	env := []string{"XDG_STATE_HOME=" + state, "HWCACHE_LISTEN=", "HWCACHE_HTTP=", "HWCACHE_LOG_FORMAT=json"}
	p := startServe(t, env)
	folder := filepath.Join(state, "hwcache")
	for name, want := range map[string]fs.FileMode{".": 0o700, socketName: 0o600, readTokenName: 0o600, adminTokenName: 0o600} {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	for _, variable := range []string{"HWCACHE_SERVER", "HWCACHE_DATA", "HWCACHE_TOKEN", "HWCACHE_TOKEN_FILE"} {
		t.Setenv(variable, "")
	}
	t.Setenv("XDG_STATE_HOME", state)
	t.Setenv("XDG_CONFIG_HOME", state)
	address := p.printed["rpc"]
	for target, want := range map[locate.Target]string{
		{}:                "<nil>",
		{Server: folder}:  "<nil>",
		{Server: address}: "needs a token",
		{Server: address, TokenFile: filepath.Join(folder, adminTokenName)}: "<nil>",
		{Server: address, TokenFile: filepath.Join(folder, readTokenName)}:  "a reading token cannot",
	} {
		target.Machine = locate.ThisMachine()
		client, err := target.Dial(p.ctx)
		if err == nil {
			err = errors.Join(client.Drain(p.ctx), client.Close())
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v gave %v, want %s", target, err, want)
		}
	}

	second := startServe(t, env, "--data", t.TempDir())
	if other := second.printed["rpc"]; other == address || !strings.HasPrefix(other, "127.0.0.1:") || !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("the servers listen on %s and %s", address, other)
	}
	requireServeFails(t, 1, "address already in use", nil, "--listen", address)
	requireServeFails(t, 1, folder, nil, "--data", folder)
	if started := p.number(p.dial(), "select count(*) from Sys where message like '%started%'"); started != 1 {
		t.Errorf("Sys has %d rows about starting", started)
	}

	token, _ := os.ReadFile(filepath.Join(folder, adminTokenName))
	p.terminate()
	if _, err := os.Stat(p.printed["socket"]); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the socket is left: %v", err)
	}
	for line := range strings.Lines(p.log()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, strings.TrimSpace(string(token))) {
			t.Errorf("the log has %q", line)
		}
	}
	if again := startServe(t, env); again.printed["data"] != folder {
		t.Errorf("it printed %v", again.printed)
	} else if kept, _ := os.ReadFile(filepath.Join(folder, adminTokenName)); string(kept) != string(token) {
		t.Error("the token changed")
	}
}

func requireServeFails(t *testing.T, status int, want string, env []string, args ...string) {
	t.Helper()
	command := serveCommand(t, env, args...)
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status || !strings.Contains(string(output), want) {
		t.Errorf("serve %v: %v, want %d and %q:\n%s", args, command.ProcessState, status, want, output)
	}
}

func TestServeRefusesBadSettings(t *testing.T) {
	config := func(text string) string { return writeServeFile(t, "c.toml", text) }
	requireServeFails(t, 2, `--listen cannot be "localhost": expected host:port`, nil, "--listen", "localhost")
	requireServeFails(t, 2, "HWCACHE_STREAM_BYTES", []string{"HWCACHE_STREAM_BYTES=lots"})
	requireServeFails(t, 2, "go together", nil, "--tls-key", "k")
	requireServeFails(t, 2, "not both", nil, "--plaintext", "--tls-cert", "c", "--tls-key", "k")
	requireServeFails(t, 2, "did you mean listen", nil, "--config", config(`listn = "off"`))
	requireServeFails(t, 2, "c.toml:2:", nil, "--config", config("\ndata = /x"))
	requireServeFails(t, 2, "data: expected a string", nil, "--config", config(`data = ["a", "b"]`))
	requireServeFails(t, 1, "bad.cql:2:", nil, "-c", writeServeFile(t, "bad.cql", "create table A (n integer);\ninsert into B values (1)"))
	requireServeFails(t, 1, "bad.gapl:1:", nil, "-c", writeServeFile(t, "bad.gapl", "subscribe"))
	tokenOf := func(length int) string {
		return filepath.Dir(writeServeFile(t, adminTokenName, strings.Repeat("x", length)+"\n"))
	}
	requireServeFails(t, 1, "has 15 characters, and needs at least 16", nil, "--data", tokenOf(15))
	startServe(t, nil, "--data", tokenOf(16))
}

func TestServeSettingsAndScripts(t *testing.T) {
	tables := writeServeFile(t, "t.cql", `create table Hits (n integer)
		create persistenttable Totals (name varchar primary key, total integer)
		insert into Totals values ('all', 0)`)
	folder := t.TempDir()
	config := writeServeFile(t, "c.toml", fmt.Sprintf("data = %q\nscript = [%q, %q]\nstream-bytes = \"1MiB\"\ntable-bytes = 1000000",
		folder, tables, writeServeFile(t, "add.gapl", addToTotal)))
	for run, test := range []struct {
		env, args []string
		capacity  int64
	}{
		{nil, nil, 1 << 20},
		{[]string{"HWCACHE_STREAM_BYTES=2MiB"}, nil, 2 << 20},
		{[]string{"HWCACHE_STREAM_BYTES=2MiB"}, []string{"--stream-bytes", "3MB"}, 3e6},
	} {
		p := startServe(t, append(test.env, "HWCACHE_CONFIG="+config), test.args...)
		client := p.dial()
		status, err := client.Status(p.ctx)
		p.check(err)
		if hits := status.Tables[0]; hits.Name != "Hits" || hits.Capacity != test.capacity || len(status.Automata) != 1 {
			t.Errorf("run %d: %+v", run, status)
		}
		if total := p.number(client, "select total from Totals"); total != int64(5*run) {
			t.Errorf("run %d starts with a total of %d", run, total)
		}
		p.exec(client, "insert into Hits values (5)")
		p.terminate() // The server must finish and save the automaton's pending work.
	}
}

func TestServeOverTLS(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(err, keyErr); err != nil {
		t.Fatal(err)
	}
	authority := writeServeFile(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	p := startServe(t, nil, "--listen", "0", "--tls-cert", authority,
		"--tls-key", writeServeFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	target := locate.Target{Server: p.printed["rpc"], TokenFile: filepath.Join(p.printed["data"], adminTokenName), Authority: authority}
	client, err := target.Dial(p.ctx)
	p.check(err)
	defer client.Close()
	events, err := client.Subscribe(p.ctx, "UserEvents", clients.SubscribeOptions{})
	p.check(err)
	defer events.Close()
	p.exec(client, "insert into UserEvents values ('a', 'b', 'secret')")
	if got, err := events.Next(p.ctx); err != nil || got.Rows.Text(0, 2) != "secret" {
		t.Errorf("%+v, %v", got, err)
	}
	target.Server = strings.TrimPrefix(target.Server, "tls://")
	if _, err := target.Dial(p.ctx); err == nil {
		t.Error("a client without TLS got in")
	}
}
