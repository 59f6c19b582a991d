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

// diskSpace returns the size of dir's file system and the bytes free there, or zeros if it does not tell.
func diskSpace(dir string) (size, free int64) {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return 0, 0
	}
	return int64(fs.Blocks * uint64(fs.Bsize)), int64(fs.Bavail * uint64(fs.Bsize))
}
