//go:build !linux

package household

import (
	"context"
	"errors"

	"github.com/hwcache/hwcache/cache"
)

// Survey fails on this system.
func Survey(context.Context, *cache.Cache, []string) (func(context.Context) error, error) {
	return nil, errors.New("finding the router's subnets and neighbours needs Linux")
}
