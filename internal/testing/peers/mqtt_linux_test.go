package peers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testbroker"
)

// BenchmarkMQTT times how long each subscriber takes over a backlog that Mosquitto has kept while it was suspended, so
// that no publisher sets the pace. The server is done when the rows are in an archived stream on disk, and all are
// acknowledged. mosquitto_sub has the same window, and is done when it has printed the messages to a file.
func BenchmarkMQTT(b *testing.B) {
	const messages = 50_000
	broker, folder := testbroker.New(b, "persistence false"), b.TempDir()
	script := filepath.Join(folder, "tables.cql")
	must(b, os.WriteFile(script, []byte("create table Readings (topic varchar, temperature real, humidity real, battery integer) archived"), 0o600))
	server := startHwcache(b, "-c", script, "--mqtt", broker.URL, "--mqtt-subscribe", "Readings=ours/+")

	printed, err := os.Create(filepath.Join(folder, "printed"))
	must(b, err)
	defer printed.Close()
	peer := broker.Client("mosquitto_sub", "-t", "peer/+", "-V", "5", "-D", "connect", "receive-maximum", "16384")
	peer.Stdout = printed
	must(b, peer.Start())
	b.Cleanup(func() { _ = peer.Wait() }) // the benchmark's context has ended it
	hasPrinted := func(bytes int64) bool {
		info, err := printed.Stat()
		must(b, err)
		return info.Size() == bytes
	}
	await := func(done func() bool) {
		for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
			if time.Now().After(deadline) {
				b.Fatal("a subscriber has not had just the messages that were sent")
			}
		}
	}
	const greeting = "subscribed\n"
	broker.Run(greeting, "mosquitto_pub", "-t", "peer/first", "-r", "-l")
	await(func() bool { return hasPrinted(int64(len(greeting))) })

	var lines strings.Builder
	for i := range messages {
		fmt.Fprintf(&lines, `{"battery":%d,"humidity":48.5,"linkquality":120,"temperature":%d.25,"voltage":3000}`+"\n", i%100, i%30)
	}
	catchUp := func(pid int, topic string, done func() bool) time.Duration {
		must(b, syscall.Kill(pid, syscall.SIGSTOP))
		broker.Publish(topic, lines.String())
		start := time.Now()
		must(b, syscall.Kill(pid, syscall.SIGCONT))
		await(done)
		return time.Since(start)
	}
	var spent [2]time.Duration
	for rounds := int64(1); b.Loop(); rounds++ {
		spent[0] += catchUp(server.pid, "ours/kitchen", func() bool {
			status, err := server.client.Status(b.Context())
			must(b, err)
			return status.Sources[0].Rows == rounds*messages && status.Sources[0].Lag == 0
		})
		spent[1] += catchUp(peer.Process.Pid, "peer/kitchen", func() bool { return hasPrinted(int64(len(greeting)) + rounds*int64(lines.Len())) })
	}
	reportBeside(b, spent, messages, "message", "mosquitto_sub")
}
