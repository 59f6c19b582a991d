package peers

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// startServer runs a process until the benchmark ends. It returns the output up to the first line that contains ready.
func startServer(b testing.TB, command *exec.Cmd, ready string) (printed []string) {
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = command.Process.Kill(); _ = command.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		printed = append(printed, lines.Text())
		if strings.Contains(lines.Text(), ready) {
			return printed
		}
	}
	b.Fatalf("%s did not start: %s", command, printed)
	return nil
}

// An hwcacheServer is the real binary, with a client on its Unix socket.
type hwcacheServer struct {
	b         testing.TB
	pid       int
	addresses map[string]string // by network, and that for PostgreSQL's clients as "postgres"
	token     string
	client    *clients.Client
}

func startHwcache(b testing.TB, flags ...string) *hwcacheServer {
	folder, binary := b.TempDir(), testenv.Binary(b)
	s := &hwcacheServer{b: b, addresses: map[string]string{"unix": filepath.Join(folder, "hwcache.sock")}}
	serve := exec.Command(binary, append([]string{"serve", "--data", folder, "--listen", "0"}, flags...)...)
	serve.Env = []string{"HWCACHE_HTTP=off", "HWCACHE_CONFIG=off"}
	for _, line := range startServer(b, serve, "ready") {
		if address, ok := strings.CutPrefix(line, "rpc "); ok {
			s.addresses["tcp"] = strings.TrimSpace(address)
		} else if address, ok := strings.CutPrefix(line, "postgres "); ok {
			s.addresses["postgres"] = address
		}
	}
	s.pid = serve.Process.Pid
	token, err := os.ReadFile(filepath.Join(folder, "admin.token"))
	s.check(err)
	s.token = strings.TrimSpace(string(token))
	s.client = s.dial("unix")
	return s
}

func (s *hwcacheServer) check(err error) {
	if err != nil {
		s.b.Fatal(err)
	}
}

func (s *hwcacheServer) dial(network string) *clients.Client {
	client, err := clients.Dial(s.b.Context(), s.addresses[network], clients.Options{Token: s.token})
	s.check(err)
	s.b.Cleanup(func() { client.Close() })
	return client
}

func (s *hwcacheServer) exec(cql string, params ...tuple.Value) *tuple.Batch {
	result, err := s.client.Exec(s.b.Context(), cql, params...)
	s.check(err)
	return result.Rows
}

// echoVariable names an environment variable. If set to a network and an address,
// it makes the test binary an echo server for one client.
const echoVariable = "PEERS_ECHO"

func init() {
	network, address, ok := strings.Cut(os.Getenv(echoVariable), " ")
	if ok {
		go func() { // init is locked to its thread, which would slow the server down.
			fmt.Fprintln(os.Stderr, serveEcho(network, address))
			os.Exit(0)
		}()
		select {}
	}
}

func serveEcho(network, address string) error {
	listener, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	fmt.Println("ready", listener.Addr())
	socket, err := listener.Accept()
	if err == nil {
		_, err = io.Copy(struct{ io.Writer }{socket}, struct{ io.Reader }{socket}) // plain reads and writes, not splice
	}
	return err
}

func startEcho(b *testing.B, network string) net.Conn {
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	address := map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(b.TempDir(), "s")}[network]
	command := exec.Command(self)
	command.Env = []string{echoVariable + "=" + network + " " + address}
	socket, err := net.Dial(network, strings.TrimPrefix(startServer(b, command, "ready")[0], "ready "))
	if err != nil {
		b.Fatal(err)
	}
	return socket
}
