package cql_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
)

var update = flag.Bool("update", false, "write what the scripts print into them")

// TestScripts runs testdata/*.txt. Each line is a command, and the indented lines after it are what it prints:
//
//	create table ..., insert into ...
//	select ...   prints a snapshot, or sets the clock to the start and runs a continuous query in place of the last
//	explain ...  prints a plan
//	at 90s       moves the clock and the watermark to that long after the start
//	stamp 90s    moves only the clock
//	rewind 90s   steps both back
//	finish       closes the input
//
// A snapshot must print the same with every fast path off.
func TestScripts(t *testing.T) { vmtest.OnBothEngines(t, runScripts) }

func runScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			s, lines := &script{world: newWorld(t)}, strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
			var rewritten strings.Builder
			for i := 0; i < len(lines); {
				command, number, want := lines[i], i+1, ""
				for i++; i < len(lines) && strings.HasPrefix(lines[i], "\t"); i++ {
					want += lines[i] + "\n"
				}
				got := s.do(command)
				rewritten.WriteString(command + "\n" + got)
				if got != want && !*update {
					t.Errorf("%s:%d: %s\ngot:\n%swant:\n%s", path, number, command, got, want)
				}
			}
			if *update {
				if err := os.WriteFile(path, []byte(rewritten.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

type script struct {
	*world
	watcher *watcher
	printed []string
}

func (s *script) do(command string) (printed string) {
	s.printed = nil
	err := s.dispatch(command)
	if s.watcher != nil {
		for _, row := range s.watcher.rows {
			s.printed = append(s.printed, fmt.Sprintf("%v: %s", time.Duration(row[0].Tstamp()-epoch), show(row[1:])))
		}
		s.watcher.rows = nil
	}
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "\n")
		s.printed, s.watcher = append(s.printed, "error "+strings.TrimPrefix(message, "test:")), nil
	}
	for _, line := range s.printed {
		printed += "\t" + line + "\n"
	}
	return printed
}

func (s *script) dispatch(command string) error {
	switch word, rest, _ := strings.Cut(command, " "); word {
	case "", "#":
		return nil
	case "at", "stamp", "rewind":
		return s.move(word, rest)
	case "finish":
		return s.watcher.Finish()
	case "explain":
		q, err := s.plan(rest, cql.Options{})
		if err == nil {
			s.printed = q.Explain()
		}
		return err
	}
	statement, err := parse(command)
	switch tree := statement.Tree.(type) {
	case *ast.CreateTable:
		s.create(tree)
	case *ast.Insert:
		return s.insert(tree)
	case *ast.Select:
		return s.query(command)
	}
	return err
}

func (s *script) move(how, offset string) error {
	d, err := time.ParseDuration(offset)
	s.now = epoch.Add(d)
	switch {
	case err != nil || s.watcher == nil || how == "stamp":
		return err
	case how == "rewind":
		s.watcher.Rewind(s.now)
		return nil
	default:
		return s.watcher.Advance(s.now)
	}
}

func (s *script) insert(insert *ast.Insert) error {
	rows := s.rows(insert.Table.Text)
	first := rows.Len()
	for _, row := range insert.Rows {
		values := make([]tuple.Value, len(row.Values))
		for i, e := range row.Values {
			v, err := e.(*ast.Literal).Value.Convert(rows.Schema().Column(i).Type)
			values[i] = v
			if err != nil {
				return err
			}
		}
		if err := rows.Append(s.now, values...); err != nil {
			return err
		}
	}
	if s.watcher == nil {
		return nil
	}
	return s.watcher.push(insert.Table.Text, rows, first, rows.Len())
}

func (s *script) query(text string) error {
	q, err := s.plan(text, cql.Options{})
	if err != nil {
		return err
	}
	if q.Continuous() {
		s.now = epoch
		s.watcher, err = s.watch(q)
		return err
	}
	rows, err := s.run(q)
	if err != nil {
		return err
	}
	var names []string
	for _, column := range q.Schema().Columns() {
		names = append(names, column.Name)
	}
	s.printed = []string{"(" + strings.Join(names, " | ") + ")"}
	for _, row := range rows {
		s.printed = append(s.printed, show(row))
	}
	if q, err = s.plan(text, cql.Options{Plain: true}); err != nil {
		return err
	}
	plain, err := s.run(q)
	if !slices.EqualFunc(rows, plain, func(a, b []tuple.Value) bool { return show(a) == show(b) }) {
		s.printed = append(s.printed, fmt.Sprint("but with no fast paths: ", plain))
	}
	return err
}

func show(row []tuple.Value) string {
	cells := make([]string, len(row))
	for i, v := range row {
		cells[i] = v.String()
		if cells[i] == "" {
			cells[i] = "''"
		}
	}
	return strings.Join(cells, " | ")
}
