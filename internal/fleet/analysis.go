package fleet

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/plan"
	"github.com/hwcache/hwcache/internal/lang/cql/split"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// An analysis finds what a job reads and writes, by setting it up in an empty cache.
type analysis struct {
	*job
	options Options
	scratch *cache.Cache
	read    []string
	written []string                   // by automata
	placed  map[string]split.Placement // the named streams, by name in lower case
}

func loadJob(ctx context.Context, options Options) (*job, error) {
	s := &analysis{job: &job{name: textfile.AutomatonName(options.Job[0])}, options: options, placed: map[string]split.Placement{}}
	if err := checkName("job, which is that of its first file", s.name); err != nil {
		return nil, err
	}
	var err error
	if s.scratch, err = cache.Open(cache.Options{Replay: true}); err != nil {
		return nil, err
	}
	defer s.scratch.Close()
	if err := declareStreams(ctx, s.scratch); err != nil {
		return nil, err
	}
	for _, file := range options.Job {
		if err := s.load(ctx, file); err != nil {
			return nil, err
		}
	}
	for _, spec := range s.automata {
		if err := s.analyzeAutomaton(ctx, spec); err != nil {
			return nil, err
		}
	}
	for i := range s.statements {
		if err := s.analyzeStatement(&s.statements[i]); err != nil {
			return nil, err
		}
	}
	return s.job, s.findInputsAndOutputs()
}

func (s *analysis) load(ctx context.Context, file string) error {
	text, err := textfile.Read(file, maxJobBytes)
	if err != nil {
		return err
	}
	if textfile.KindOf(file) == textfile.GAPL {
		if slices.ContainsFunc(s.automata, func(a cache.AutomatonSpec) bool { return a.Name == textfile.AutomatonName(file) }) {
			return fmt.Errorf("%s: the job has another automaton of this name", file)
		}
		s.automata = append(s.automata, cache.AutomatonSpec{Name: textfile.AutomatonName(file), File: file, Source: text, Provided: true})
		return nil
	}
	for parsed, err := range syntax.Parse(diag.Source{Name: file, Text: text}, syntax.Options{Location: time.Local, Catalog: s.scratch}) {
		if err != nil {
			return err
		}
		s.statements = append(s.statements, statement{Statement: parsed})
	}
	for statement, err := range s.scratch.Script(file, text) {
		if err == nil {
			_, err = statement.Run(ctx, nil, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *analysis) analyzeAutomaton(ctx context.Context, spec cache.AutomatonSpec) error {
	sealed, err := gapl.Compile(spec.File, spec.Source, s.scratch)
	if err != nil {
		return err
	}
	program := bytecode.Unseal(sealed)
	if program.PublishesAnywhere {
		return fmt.Errorf("%s: it computes the name of a topic to publish to, and a job's results must be known beforehand", spec.File)
	}
	for _, topic := range program.Topics {
		s.read = append(s.read, topic.Name)
	}
	s.written = append(s.written, program.Publishes...)
	s.removesRows = s.removesRows || slices.ContainsFunc(program.Code, func(i bytecode.Instruction) bool { return i.Op == bytecode.RemoveRow })
	for _, table := range program.Tables {
		if table.Written {
			s.written = append(s.written, table.Name)
		}
	}
	for i, slot := range program.Slots {
		persistent := slices.ContainsFunc(program.Persistent, func(v bytecode.Persistent) bool { return v.Slot == bytecode.Operand(i) })
		if slot.Role == bytecode.Variable && !persistent {
			s.unsavedState = append(s.unsavedState, fmt.Sprintf("the variable %s of %s", slot.Name, spec.Name))
		}
	}
	before := s.rowsWritten()
	if _, err := s.scratch.Register(ctx, spec); err != nil {
		return err
	}
	if s.rowsWritten() != before {
		s.unsavedState = append(s.unsavedState, "what the initialization of "+spec.Name+" writes")
	}
	return nil
}

func (s *analysis) rowsWritten() (n int64) {
	for _, table := range s.scratch.Status().Tables {
		if table.Name != standard.Sys.Name {
			n += table.Inserted
		}
	}
	return n
}

func (s *analysis) place(table tuple.Table) split.Placement {
	if placement, named := s.placed[strings.ToLower(table.Name)]; named {
		return placement
	}
	if written := hasName(s.written, table.Name); written || table.Persistent {
		return split.Placement{Divided: written}
	}
	key, _ := s.options.layoutOf(table.Name).columns(table.Schema) // findInputsAndOutputs reports any error
	if slices.Contains(key, -1) {
		key = nil
	}
	return split.Placement{Divided: true, Key: key}
}

func (s *analysis) analyzeStatement(st *statement) error {
	create, ok := st.Tree.(*ast.CreateStream)
	if !ok {
		switch st.Tree.(type) {
		case *ast.CreateTable, *ast.Insert:
			return nil
		default:
			return st.Source.Errorf(st.Pos, "a job has only CREATE TABLE, CREATE STREAM and INSERT")
		}
	}
	division, err := cql.Divide(st.Source, create.Select, s.scratch, s.place, cql.Options{})
	if err != nil {
		return err
	}
	stream, _ := s.scratch.Table(create.Name.Text)
	if division.Reach != plan.Forever {
		s.reach = plan.AddReach(s.reach, division.Reach)
	}
	for _, table := range division.Whole.Tables() {
		s.read = append(s.read, table.Name)
		if division.Reach > 0 && hasName(s.written, table.Name) {
			division.Reach = plan.Forever
		}
	}
	if division.Reach == plan.Forever {
		s.unsavedState = append(s.unsavedState, "the windows of "+stream.Name)
	}
	kept := cql.StreamColumns(create.Select, division.Whole.Schema())
	for i, column := range division.Result.Key {
		division.Result.Key[i] = slices.Index(kept, column)
	}
	s.placed[strings.ToLower(stream.Name)] = division.Result
	if division.Partial != nil {
		st.split = &splitQuery{division, stream, kept, fmt.Sprintf("%s/%08x", stream.Name, crc32.ChecksumIEEE([]byte(st.Text)))}
		s.splits = append(s.splits, st.split)
	}
	return nil
}

// addTimed notes a stream with a TIME column. Its late rows are a result, unless the job deals with them itself.
func (s *analysis) addTimed(table tuple.Table) {
	s.timed = append(s.timed, table)
	s.unsavedState = append(s.unsavedState, "the watermark of "+table.Name)
	s.written = append(s.written, table.Name+"_late") // That name comes later in the order of the tables.
}

// findInputsAndOutputs decides which tables the job takes from the sites, and which are its results.
func (s *analysis) findInputsAndOutputs() error {
	for _, name := range s.scratch.TableNames() {
		table, _ := s.scratch.Table(name)
		_, named := s.placed[strings.ToLower(name)]
		read, written := hasName(s.read, name), hasName(s.written, name)
		if table.Time != "" {
			s.addTimed(table)
		}
		switch combined := slices.ContainsFunc(s.splits, func(q *splitQuery) bool { return q.stream.Name == name }); {
		case combined && read:
			return fmt.Errorf("%s is combined from all partitions, so none of them has its rows; run what reads it in the collector", name)
		case combined:
			s.results = append(s.results, withOrigin(table))
		case table.Persistent && written && hasName(s.options.Pull, name):
			return fmt.Errorf("%s is pulled, so the job cannot write it", name)
		case table.Persistent && written:
			s.outputs, s.results = append(s.outputs, table), append(s.results, table)
		case (named || written) && !read:
			s.outputs, s.results = append(s.outputs, table), append(s.results, withOrigin(table))
		case read && !named && !written && !table.Persistent:
			layout := s.options.layoutOf(name)
			_, err := layout.columns(table.Schema)
			err = errors.Join(err, checkName("table", name))
			if err != nil {
				return err
			}
			s.inputs = append(s.inputs, layout)
		}
	}
	if len(s.automata) > 0 {
		s.results = append(s.results, withOrigin(sendsTable))
	}
	if len(s.inputs) == 0 {
		return fmt.Errorf("the job %s reads no stream that a site could export", s.name)
	}
	return nil
}
