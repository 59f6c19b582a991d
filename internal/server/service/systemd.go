package service

import (
	"context"
	"io"
	"net"
	"os"
	"strconv"
	"time"
)

// checksPerTimeout is how many times the service is checked within the watchdog's timeout, so that one bad check is forgiven.
const checksPerTimeout = 4

// reportToSystemd says that the service is ready, and then feeds the watchdog for as long as it is alive.
// It does nothing unless systemd has asked for those, as sd_notify(3) describes.
func (s *Service) reportToSystemd(ctx context.Context) {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return
	}
	tell := func(message string) {
		if err := send(socket, message); err != nil {
			s.Log.Warn("cannot report to systemd", "message", message, "error", err)
		}
	}
	tell("READY=1")

	microseconds, _ := strconv.ParseInt(os.Getenv("WATCHDOG_USEC"), 10, 64)
	if microseconds <= 0 {
		return
	}
	ticker := time.NewTicker(time.Duration(microseconds) * time.Microsecond / checksPerTimeout)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			if s.IsAlive == nil || s.IsAlive() {
				tell("WATCHDOG=1")
			}
		}
	}
}

func send(socket, message string) error {
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = io.WriteString(conn, message)
	return err
}
