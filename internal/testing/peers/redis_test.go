package peers

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// Redis is at its fastest with several connections that each keep many commands in flight.
const (
	redisConnections = 4
	redisDepth       = 250
)

// randomAddress stands for one of 256 addresses in a command for redis-benchmark, which writes it as twelve digits.
const randomAddress = "__rand_int__"

// A redisServer is the real program, on a Unix socket. redis-benchmark times it, and ask is for setting up and checking.
type redisServer struct {
	b       *testing.B
	path    string
	socket  net.Conn
	answers *bufio.Reader
}

func startRedis(b *testing.B) *redisServer {
	folder := b.TempDir()
	path := filepath.Join(folder, "s")
	// By default a small hash is a list that is searched from its start, which costs the allowance Function a fifth of its rate.
	startServer(b, exec.Command(testenv.Program(b, "redis-server"), "--port", "0", "--unixsocket", path,
		"--save", "", "--dir", folder, "--hash-max-listpack-entries", "0"), "eady to accept")
	socket, err := net.Dial("unix", path)
	must(b, err)
	b.Cleanup(func() { socket.Close() })
	return &redisServer{b: b, path: path, socket: socket, answers: bufio.NewReader(socket)}
}

// ask runs a command whose reply is a number or a one-line string.
func (r *redisServer) ask(words ...string) string {
	command := fmt.Appendf(nil, "*%d\r\n", len(words))
	for _, word := range words {
		command = fmt.Appendf(command, "$%d\r\n%s\r\n", len(word), word)
	}
	_, err := r.socket.Write(command)
	must(r.b, err)
	answer, err := r.answers.ReadString('\n')
	must(r.b, err)
	switch {
	case answer[0] == '-' || answer[1] == '-':
		r.b.Fatalf("%s: %s", words, answer)
	case answer[0] == '$':
		answer, err = r.answers.ReadString('\n')
		must(r.b, err)
	default:
		answer = answer[1:]
	}
	return strings.TrimSpace(answer)
}

// repeat has redis-benchmark run a command count times, and returns how long that took by its own report.
func (r *redisServer) repeat(count int, words ...string) time.Duration {
	flags := strings.Fields(fmt.Sprintf("-c %d -P %d -n %d -r 256 --csv -s", redisConnections, redisDepth, count))
	printed, err := exec.Command(testenv.Program(r.b, "redis-benchmark"), append(append(flags, r.path), words...)...).Output()
	must(r.b, err)
	report, err := csv.NewReader(bytes.NewReader(printed)).ReadAll()
	if err != nil || len(report) != 2 || report[0][1] != "rps" {
		r.b.Fatalf("redis-benchmark printed %q: %v", printed, err)
	}
	rate, err := strconv.ParseFloat(report[1][1], 64)
	must(r.b, err)
	return time.Duration(float64(count) / rate * float64(time.Second))
}

// besideRedis runs hwcache and Redis by turns, and reports their rates. A call of ours does ourEvents,
// and Redis gets theirEvents of its command, so that both run for about as long.
func besideRedis(b *testing.B, ourEvents int, ours func(), redis *redisServer, theirEvents int, command ...string) {
	var ourTime, theirTime time.Duration
	for b.Loop() {
		start := time.Now()
		ours()
		ourTime += time.Since(start)
		theirTime += redis.repeat(theirEvents, command...)
	}
	ourRate, theirRate := float64(b.N*ourEvents)/ourTime.Seconds(), float64(b.N*theirEvents)/theirTime.Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ourRate, "events/s")
	b.ReportMetric(theirRate, "redis-events/s")
	b.ReportMetric(ourRate/theirRate, "x-redis")
}
