package diag

import "fmt"

// Count returns "1 row" or "2 rows", for a message.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
