package gapl_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/gapl/internal/codegen"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// A chunk is one program of a file in testdata, where lines of "---" part them. Its comments say what must happen:
//
//	#< Topic value, value    an event; a chunk with none gets one row of zeros on its first topic
//	#> line                  the next thing that the host sees
//	#refused column: text    the compiler's next error, which is on this line
//	#fault column: text      the next fault, which is on this line
//
// A chunk that does not say "subscribe" subscribes e to Nums.
type chunk struct {
	name, source string
	events       []string
	output       []string
	errors       []string
}

func readChunks(tb testing.TB) (chunks []chunk) {
	files, err := filepath.Glob("testdata/*.gapl")
	if err != nil || len(files) == 0 {
		tb.Fatalf("no testdata: %v", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		start := 1
		for part := range strings.SplitSeq(string(text), "\n---\n") {
			chunks = append(chunks, parseChunk(fmt.Sprintf("%s:%d", filepath.Base(file), start), part))
			start += strings.Count(part, "\n") + 2
		}
	}
	return chunks
}

func parseChunk(name, text string) chunk {
	c := chunk{name: name, source: text}
	if !strings.Contains(text, "subscribe") {
		c.source = "subscribe e to Nums;\n" + text
	}
	for i, line := range strings.Split(c.source, "\n") {
		if _, event, ok := strings.Cut(line, "#< "); ok {
			c.events = append(c.events, event)
		}
		if _, output, ok := strings.Cut(line, "#>"); ok {
			c.output = append(c.output, strings.TrimSpace(output))
		}
		for _, kind := range []string{"refused", "fault"} {
			for _, message := range strings.Split(line, " #"+kind+" ")[1:] {
				c.errors = append(c.errors, fmt.Sprintf("%s %d:%s", kind, i+1, message))
			}
		}
	}
	return c
}

var ways = []struct {
	style  codegen.Style
	engine string
}{{codegen.Plain, machine.Interpreter}, {codegen.Fused, machine.Interpreter}, {codegen.Fused, machine.Compiler}}

func TestChunks(t *testing.T) {
	for _, c := range readChunks(t) {
		t.Run(c.name, func(t *testing.T) {
			if len(c.output)+len(c.errors) == 0 {
				t.Fatal("the chunk expects nothing")
			}
			for _, way := range ways {
				t.Setenv(machine.EngineVariable, way.engine)
				output, problems := c.run(t, way.style)
				if !slices.Equal(output, c.output) {
					t.Errorf("output:\n%s\nwant:\n%s", strings.Join(output, "\n"), strings.Join(c.output, "\n"))
				}
				if !slices.Equal(problems, c.errors) {
					t.Errorf("errors:\n%s\nwant:\n%s", strings.Join(problems, "\n"), strings.Join(c.errors, "\n"))
				}
				if t.Failed() {
					t.Fatalf("with fused=%v and the %s", way.style, way.engine)
				}
			}
		})
	}
}

func (c chunk) run(t *testing.T, style codegen.Style) (output, problems []string) {
	note := func(kind string, err error) {
		if located, ok := errors.AsType[*gapl.SourceError](err); ok {
			problems = append(problems, fmt.Sprintf("%s %d:%d: %s", kind, located.Line, located.Column, located.Message))
		} else if err != nil {
			t.Fatalf("an error with no place: %v", err)
		}
	}
	program, err := gapl.CompileAs(diag.Source{Name: c.name, Text: c.source}, vmtest.Tables(), style)
	if err != nil {
		for _, mistake := range gapl.Check(c.name, c.source, vmtest.Tables()) {
			note("refused", mistake)
		}
		return nil, problems
	}
	host := vmtest.NewHost(program)
	m := vm.New(program, host, vm.Options{})
	note("fault", m.Init())
	events := c.events
	if len(events) == 0 {
		events = []string{program.Topics()[0].Name}
	}
	for _, event := range events {
		topic, rows := parseEvent(t, program, event)
		_, err := m.Run(topic, rows, 0, 1)
		note("fault", err)
		m.Release()
	}
	return host.Lines, problems
}

func parseEvent(t *testing.T, program *gapl.Program, text string) (topic int, rows *tuple.Batch) {
	name, cells, _ := strings.Cut(text, " ")
	topic = slices.IndexFunc(program.Topics(), func(table tuple.Table) bool { return table.Name == name })
	rows = tuple.NewBatch(program.Topics()[topic].Schema)
	rows.SetTime(rows.Extend(1), vmtest.EventTime)
	for column, cell := range strings.Split(cells, ", ") {
		if cell == "NULL" {
			rows.Set(0, column, tuple.Value{})
		} else if cell != "" {
			v, err := tuple.StringValue(cell).Convert(rows.Schema().Column(column).Type)
			if err != nil {
				t.Fatal(err)
			}
			rows.Set(0, column, v)
		}
	}
	return topic, rows
}
