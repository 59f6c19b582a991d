package service

import (
	"context"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheWatchdogIsFedOnlyWhileTheServiceIsAlive(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "notify")
	systemd, err := net.ListenPacket("unixgram", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer systemd.Close()
	t.Setenv("NOTIFY_SOCKET", socket)
	t.Setenv("WATCHDOG_USEC", "4000")

	ctx, stop := context.WithCancel(t.Context())
	answers, deadlock := []bool{true, false, false, true}, make(chan struct{})
	defer close(deadlock)
	s := &Service{Log: slog.New(slog.DiscardHandler), Stdout: io.Discard, IsAlive: func() (alive bool) {
		if len(answers) == 0 {
			stop() // a check that hangs must not hold up the stop
			<-deadlock
			return false
		}
		alive, answers = answers[0], answers[1:]
		return alive
	}}
	if err := s.Run(ctx); err != nil {
		t.Fatal(err)
	}

	if err := send(socket, "end"); err != nil {
		t.Fatal(err)
	}
	var heard []string
	for message := make([]byte, 100); !slices.Contains(heard, "end"); {
		n, _, err := systemd.ReadFrom(message)
		if err != nil {
			t.Fatal(err)
		}
		heard = append(heard, string(message[:n]))
	}
	if want := []string{"READY=1", "WATCHDOG=1", "WATCHDOG=1", "end"}; !slices.Equal(heard, want) {
		t.Errorf("systemd heard %q, want %q", heard, want)
	}
}
