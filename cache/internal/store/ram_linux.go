package store

import "golang.org/x/sys/unix"

func inMemory(dir string) bool {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return false
	}
	kind := uint32(fs.Type) // its Go type differs between processors
	return kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC
}
