package peers

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/testenv"
	"github.com/hwcache/hwcache/tuple"
)

// startServer runs a process until the benchmark ends, and returns what it prints up to a line that holds ready.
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
		if printed = append(printed, lines.Text()); strings.Contains(lines.Text(), ready) {
			return printed
		}
	}
	b.Fatalf("%s did not start: %s", command, printed)
	return nil
}

// An hwcacheServer is the real binary, with a client on loopback TCP.
type hwcacheServer struct {
	b         testing.TB
	pid       int
	addresses map[string]string // by network
	token     string
	client    *clients.Client
}

func startHwcache(b testing.TB) *hwcacheServer {
	folder, binary := b.TempDir(), testenv.Binary(b)
	s := &hwcacheServer{b: b, addresses: map[string]string{"unix": filepath.Join(folder, "hwcache.sock")}}
	serve := exec.Command(binary, "serve", "--data", folder, "--listen", "0")
	serve.Env = []string{"HWCACHE_HTTP=off", "HWCACHE_CONFIG=off"}
	for _, line := range startServer(b, serve, "ready") {
		if address, ok := strings.CutPrefix(line, "rpc "); ok {
			s.addresses["tcp"] = strings.TrimSpace(address)
		}
	}
	s.pid = serve.Process.Pid
	token, err := os.ReadFile(filepath.Join(folder, "admin.token"))
	s.check(err)
	s.token = strings.TrimSpace(string(token))
	s.client = s.dial("tcp")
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

// redisDepth is how many commands are sent before their answers are read.
const redisDepth = 250

// A redisServer is spoken to by hand, so that no client library slows it.
type redisServer struct {
	b        *testing.B
	socket   net.Conn
	answers  *bufio.Reader
	commands []byte
	awaited  int
}

func startRedis(b *testing.B) *redisServer {
	program := testenv.Program(b, "redis-server")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	free.Close()
	_, port, _ := net.SplitHostPort(free.Addr().String())
	startServer(b, exec.Command(program, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", b.TempDir()), "Ready to accept")
	socket, err := net.Dial("tcp", free.Addr().String())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { socket.Close() })
	return &redisServer{b: b, socket: socket, answers: bufio.NewReaderSize(socket, 64<<10)}
}

func (r *redisServer) pipeline(words ...string) {
	r.commands = append(strconv.AppendInt(append(r.commands, '*'), int64(len(words)), 10), "\r\n"...)
	for _, word := range words {
		r.commands = append(strconv.AppendInt(append(r.commands, '$'), int64(len(word)), 10), "\r\n"...)
		r.commands = append(append(r.commands, word...), "\r\n"...)
	}
	if r.awaited++; r.awaited == redisDepth {
		r.wait()
	}
}

// wait returns the last answer. Each must be a number or a string of one line.
func (r *redisServer) wait() (answer []byte) {
	_, err := r.socket.Write(r.commands)
	for r.commands = r.commands[:0]; err == nil && r.awaited > 0; r.awaited-- {
		switch answer, err = r.answers.ReadSlice('\n'); {
		case err != nil:
		case answer[0] == '-' || answer[1] == '-':
			err = fmt.Errorf("redis: %s", answer)
		case answer[0] == '$':
			answer, err = r.answers.ReadSlice('\n')
		default:
			answer = answer[1:]
		}
	}
	if err != nil {
		r.b.Fatal(err)
	}
	return answer
}

func (r *redisServer) ask(words ...string) string {
	r.pipeline(words...)
	return strings.TrimSpace(string(r.wait()))
}

// echoVariable makes the test binary an echo server for one client, on the network and address that it holds.
const echoVariable = "PEERS_ECHO"

func init() {
	network, address, ok := strings.Cut(os.Getenv(echoVariable), " ")
	if ok {
		go func() { // not on the thread to which init is locked, which would slow it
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
