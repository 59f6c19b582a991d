package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/tuple"
)

// Check compiles automata, against the standard tables and those that the scripts
// before them create. It writes their instructions to listings, and returns the mistakes.
func Check(ctx context.Context, paths []string, listings io.Writer) (mistakes []error) {
	tables, err := cache.Open(cache.Options{})
	if err != nil {
		return []error{err}
	}
	defer tables.Close()
	for _, path := range paths {
		if err := checkFile(ctx, tables, path, listings); err != nil {
			mistakes = append(mistakes, err)
		}
	}
	return mistakes
}

func checkFile(ctx context.Context, tables *cache.Cache, path string, listings io.Writer) error {
	text, err := textfile.ReadScript(path)
	if err != nil {
		return err
	}
	if kind := textfile.KindOf(path); kind == textfile.CQL || kind == textfile.Original {
		return defineTables(ctx, tables, path, text)
	}
	program, err := gapl.Compile(path, text, tables)
	if err != nil {
		var mistakes []error
		for _, mistake := range gapl.Check(path, text, tables) {
			mistakes = append(mistakes, mistake)
		}
		return errors.Join(mistakes...)
	}
	_, err = fmt.Fprintf(listings, "# %s\n%s", path, program.Listing())
	return err
}

// defineTables runs the statements of a script that say which tables there are.
func defineTables(ctx context.Context, tables *cache.Cache, file, script string) error {
	var problems []error
	for statement, err := range tables.Script(file, script) {
		if err == nil && slices.Contains([]string{"create", "alter", "drop"}, statement.Kind()) {
			_, err = statement.Run(ctx, nil, func(*tuple.Batch) error { return nil })
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}
