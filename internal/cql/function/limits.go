package function

import "fmt"

const (
	// maxText is the length in bytes of the longest string that a function builds.
	maxText = 16 << 20
	// maxPattern is the length in bytes of the longest LIKE pattern or regular expression.
	maxPattern = 16 << 10
)

func checkText(length int64) error {
	if length > maxText {
		return fmt.Errorf("the string would have %d bytes; the limit is %d", length, maxText)
	}
	return nil
}
