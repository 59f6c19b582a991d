package slim

import "syscall"

// release makes whole pages read as zeros, and take no memory. If it fails they are just kept.
func release(pages []byte) { _ = syscall.Madvise(pages, syscall.MADV_DONTNEED) }
