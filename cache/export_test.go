package cache

import "github.com/hwcache/hwcache/cache/internal/archive"

// LimitArchive changes the size limit of a stream's archive, which must have the default retention. It returns the old limit.
func (c *Cache) LimitArchive(table string, bytes int64) (old int64) {
	return c.catalog.inUse(table).archiver.SetLimits(archive.Limits{Retention: defaultRetention, MaxBytes: bytes}).MaxBytes
}
