package peers

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// duckDBCommand returns DuckDB's command line, set to print CSV with no header and to stop at an error.
func duckDBCommand(tb testing.TB, args ...string) *exec.Cmd {
	command := exec.Command(testenv.Program(tb, "duckdb"), append([]string{"-no-init", "-batch", "-bail", "-csv", "-noheader"}, args...)...)
	command.Stderr = os.Stderr
	return command
}

// runDuckDB runs some statements in a new process with DuckDB's default settings, and returns their rows.
func runDuckDB(tb testing.TB, sql string) string {
	output, err := duckDBCommand(tb, "-c", sql).Output()
	must(tb, err)
	return string(output)
}

// A duckDB is a process that keeps a database in memory between queries.
type duckDB struct {
	tb     testing.TB
	input  io.Writer
	output *bufio.Scanner
}

// startDuckDB runs DuckDB until the benchmark ends.
func startDuckDB(tb testing.TB) *duckDB {
	command := duckDBCommand(tb)
	input, err := command.StdinPipe()
	must(tb, err)
	output, err := command.StdoutPipe()
	must(tb, err)
	must(tb, command.Start())
	tb.Cleanup(func() { _ = input.Close(); _ = command.Wait() })
	return &duckDB{tb, input, bufio.NewScanner(output)}
}

// query runs some statements, and returns their rows.
func (d *duckDB) query(sql string) string {
	const end = "end-of-result"
	_, err := fmt.Fprintf(d.input, "%s;\n.print %s\n", sql, end)
	must(d.tb, err)
	var rows strings.Builder
	for d.output.Scan() {
		if d.output.Text() == end {
			return rows.String()
		}
		rows.WriteString(d.output.Text() + "\n")
	}
	d.tb.Fatalf("DuckDB ended during %s", sql)
	return ""
}
