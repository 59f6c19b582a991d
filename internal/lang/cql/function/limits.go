package function

import "fmt"

const (
	// Limit in bytes: A string that a function builds. The query fails.
	maxText = 16 << 20
	// bytesPerReview is the work on text between two calls of [Env.Review].
	bytesPerReview = 64 << 10
)

// CheckText refuses a string of a length that no function may build.
func CheckText(length int64) error {
	if length > maxText {
		return fmt.Errorf("the string would have %d bytes, and the limit is %d", length, maxText)
	}
	return nil
}
