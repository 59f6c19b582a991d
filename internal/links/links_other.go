//go:build !linux

package links

import "errors"

func readUplinks() (map[int]bool, error) { return nil, errors.New("reading routes needs Linux") }
