package firstrun

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/server/endpoint"
)

// startTimeout is how long a restarted server has to answer.
const startTimeout = 2 * time.Minute

// A serviceManager is the command lines by which a system runs the server.
type serviceManager struct{ enable, restart, log string }

var (
	procd   = serviceManager{"/etc/init.d/hwcache enable", "/etc/init.d/hwcache restart", "logread -e hwcache"}
	systemd = serviceManager{"systemctl enable hwcache.service", "systemctl restart hwcache.service", "journalctl -u hwcache"}
)

// findServiceManager returns nil if the server is not installed as a service.
func findServiceManager() *serviceManager {
	switch {
	case exists("/etc/rc.common") && exists("/etc/init.d/hwcache"):
		return &procd
	case exists("/run/systemd/system") && (exists("/lib/systemd/system/hwcache.service") || exists("/etc/systemd/system/hwcache.service")):
		return &systemd
	default:
		return nil
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ensureRunning returns when the server of a data folder answers, and will start at each boot.
// It restarts the server every time, because someone may have edited the settings since its start.
func (m *serviceManager) ensureRunning(ctx context.Context, folder string) error {
	for _, line := range []string{m.enable, m.restart} {
		words := strings.Fields(line)
		if said, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("'%s' failed (%w), and '%s' may say why\n%s", line, err, m.log, strings.TrimSpace(string(said)))
		}
	}
	deadline := time.After(startTimeout)
	for !isServing(ctx, folder) { // procd does not wait
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline:
			return fmt.Errorf("the server has not started after %v, and '%s' may say why", startTimeout, m.log)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

func isServing(ctx context.Context, folder string) bool {
	client, err := endpoint.DialFolder(ctx, folder)
	return err == nil && client.Close() == nil
}
