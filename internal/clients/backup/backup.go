// Package backup gets a backup to where the user asked for it, for hwcache backup.
package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hwcache/hwcache/clients"
)

// To has a server write a backup to path, which must be absolute. Folder is the server's data
// folder if that is on this machine, and otherwise empty.
//
// A local server may run as another user, or in a sandbox with a /tmp of its own. If the
// file does not appear, the server writes in its own folder and this process copies that out.
func To(ctx context.Context, client *clients.Client, path, folder string) error {
	if folder == "" {
		return client.Backup(ctx, path)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already", path)
	}
	direct := client.Backup(ctx, path)
	if _, err := os.Lstat(path); err == nil || ctx.Err() != nil {
		return direct
	}
	staged := filepath.Join(folder, "backup-"+rand.Text())
	if err := client.Backup(ctx, staged); err != nil {
		return cmp.Or(direct, err)
	}
	return errors.Join(copyFile(path, staged), os.Remove(staged))
}

// copyFile leaves a whole file or none.
func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	draft, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+".partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, source)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}
