package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALeaseThatEndsWhileTheServerIsDownIsEnded(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "leases")
	serve := func(lease string, flags ...string) *serveProcess {
		if err := os.WriteFile(file, []byte(lease), 0o600); err != nil {
			t.Fatal(err)
		}
		return startServe(t, nil, append(flags, "--leases", file)...)
	}
	p := serve("0 02:00:00:00:00:01 192.168.1.20 guest *\n")
	p.terminate()
	p = serve("0 02:00:00:00:00:02 192.168.1.20 tablet *\n", "--data", p.printed["data"])
	p.answers("select hostname, action from Leases order by 1", "guest,del", "tablet,add")
}
