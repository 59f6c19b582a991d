package function

import "fmt"

const (
	// maxText is the length in bytes of the longest string that a function builds.
	maxText = 16 << 20
	// bytesPerReview is the work on text between two calls of [Env.Review].
	bytesPerReview = 64 << 10
)

func checkText(length int64) error {
	if length > maxText {
		return fmt.Errorf("the string would have %d bytes, and the limit is %d", length, maxText)
	}
	return nil
}
