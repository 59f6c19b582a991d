package backup

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/rpc"
)

func TestABackupComesOutThroughTheDataFolder(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	folder, outside := t.TempDir(), t.TempDir()
	c, err := cache.Open(cache.Options{Dir: folder})
	must(err)
	defer c.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	const token = "a token that does all"
	doors := rpc.NewServer(c, rpc.Options{AdminToken: token})
	defer doors.Close()
	go func() { _ = doors.ServeRPC(listener) }()
	client, err := clients.Dial(t.Context(), listener.Addr().String(), clients.Options{Token: token})
	must(err)
	defer client.Close()

	// The server cannot write this backup, since a folder is where its draft would be.
	path := filepath.Join(outside, "copy")
	must(os.MkdirAll(filepath.Join(path+".partial", "in the way"), 0o700))
	if To(t.Context(), client, path, "") == nil {
		t.Fatal("the server was not hindered")
	}
	must(To(t.Context(), client, path, folder))
	must(cache.Restore(path, t.TempDir()))
	if left, _ := filepath.Glob(filepath.Join(folder, "backup*")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
