// Limits writes docs/reference/limits.md from the constants in the source. `make generate` runs it.
//
// A constant is listed if its comment ends with a passage of this form, in Go, GAPL or JavaScript:
//
//	Limit in UNIT: What is limited. What happens beyond it.
//
// The unit is "bytes", "time" for a time.Duration, or the plural of what is counted. The constant must be
// on one line. Its value may use the units of package time, and the constants of any file named limits.go.
package main

import (
	"log"
	"os"
	"path/filepath"
)

//go:generate go run . ../../../..

const pagePath = "docs/reference/limits.md"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: limits CHECKOUT")
	}
	page, err := generate(os.DirFS(os.Args[1]))
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Args[1], pagePath), []byte(page), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
