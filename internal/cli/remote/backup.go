package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
)

// A Backuper writes a backup on the server's machine. A *clients.Client is one.
type Backuper interface {
	Backup(ctx context.Context, path string) error
}

// Backup has a server write a backup to path, which must be absolute. Folder is the server's data
// folder if that is on this machine, and otherwise empty.
//
// A local server may run as another user, or in a sandbox with a /tmp of its own. If the file does
// not appear at path, the server writes it in its data folder and this process copies it from there.
func Backup(ctx context.Context, server Backuper, path, folder string) error {
	if folder == "" {
		return server.Backup(ctx, path)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	direct := server.Backup(ctx, path)
	if _, err := os.Lstat(path); err == nil || ctx.Err() != nil {
		return direct
	}
	staged := filepath.Join(folder, "backup-"+rand.Text())
	if err := server.Backup(ctx, staged); err != nil {
		return cmp.Or(direct, err)
	}
	return errors.Join(copyFile(path, staged), os.Remove(staged))
}

// copyFile leaves either a complete copy or no file.
func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return atomicfile.Replace(to, func(partial string) error {
		draft, err := os.OpenFile(partial, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = io.Copy(draft, source)
		return errors.Join(err, draft.Close())
	})
}
