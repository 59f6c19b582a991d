package remote

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

// A sandboxed cache can write only in its data folder.
type sandboxed struct {
	*cache.Cache
	folder string
}

func (s sandboxed) Backup(ctx context.Context, path string) error {
	if filepath.Dir(path) != s.folder {
		return os.ErrPermission
	}
	return s.Cache.Backup(ctx, path)
}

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

	server, path := sandboxed{c, folder}, filepath.Join(outside, "copy")
	if Backup(t.Context(), server, path, "") == nil {
		t.Fatal("the server wrote outside its folder")
	}
	must(Backup(t.Context(), server, path, folder))
	must(cache.Restore(path, t.TempDir()))
	if left, _ := filepath.Glob(filepath.Join(folder, "backup*")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
