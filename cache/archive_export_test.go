package cache

// LimitArchive changes the size limit of a stream's archive, and returns the old one.
func (c *Cache) LimitArchive(table string, bytes int64) (old int64) {
	a := c.inUse(table).archiver
	a.mu.Lock()
	defer a.mu.Unlock()
	old, a.maxBytes = a.maxBytes, bytes
	return old
}
