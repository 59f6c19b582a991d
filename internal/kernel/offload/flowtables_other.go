//go:build !linux

package offload

// Flowtables returns none, since only Linux has them.
func Flowtables() ([]Flowtable, error) { return nil, nil }
