package statement

import (
	"context"

	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/tuple"
)

// maxGroupBytes is the size of rows at which a group of inserts is committed. It leaves the batch small enough to reuse.
const maxGroupBytes = maxPooledBytes / 2

// A Call is a statement with its parameters. Text counts only if Statement is nil.
type Call struct {
	Text      string
	Statement *Statement
	Params    []tuple.Value
}

// A pipeline runs calls in order, and commits consecutive inserts into one table as a group.
//
// A group only ever succeeds. Whatever cannot join one, and each insert of one that the table
// refuses, runs alone. So every error comes from the plain path, and is that call's own.
type pipeline struct {
	engine  *Engine
	call    func(i int) Call
	answer  func(i int, result Result, err error)
	scanned *literalInsert // the latest insert of literals
	next    int            // the first call that has no answer yet

	// The group is the calls from next on, one for each of ends.
	target  *insertTarget
	replace bool
	rows    *tuple.Batch
	ends    []int // where each call's rows end
}

// ExecEach runs count calls in order, and passes each one's outcome to answer.
func (e *Engine) ExecEach(ctx context.Context, count int, call func(i int) Call, answer func(i int, result Result, err error)) {
	p := pipeline{engine: e, call: call, answer: answer}
	if count == 1 {
		p.runAlone(ctx)
		return
	}
	p.scanned, p.ends = e.newLiteralInsert(), make([]int, 0, count)
	defer p.scanned.recycle()
	for i := range count {
		if !p.join(ctx, call(i)) {
			p.commit(ctx)
			p.runAlone(ctx)
		}
	}
	p.commit(ctx)
}

func (p *pipeline) runAlone(ctx context.Context) {
	var result Result
	var err error
	if call := p.call(p.next); call.Statement != nil {
		result, err = call.Statement.Exec(ctx, call.Params)
	} else {
		result, err = p.engine.Exec(ctx, call.Text, call.Params)
	}
	p.finish(result, err)
}

func (p *pipeline) finish(result Result, err error) {
	p.answer(p.next, result, err)
	p.next++
}

// join adds a call's rows to the group, after committing that if it is full or is for another
// table. It returns false unless the call is a valid insert of constants.
func (p *pipeline) join(ctx context.Context, call Call) bool {
	s := p.prepare(call)
	if s == nil || s.checkCall(call.Params) != nil {
		return false
	}
	target, replace := s.constantInsert(call.Params)
	if target == nil || !target.groupable {
		return false
	}
	if target != p.target || replace != p.replace || p.rows.Size() >= maxGroupBytes {
		p.commit(ctx)
		p.target, p.replace, p.rows = target, replace, target.emptyBatch()
	}
	if s.appendConstants(p.rows, target, call.Params) != nil {
		return false
	}
	p.ends = append(p.ends, p.rows.Len())
	return true
}

// prepare returns a call's statement, or nil if it does not parse.
func (p *pipeline) prepare(call Call) *Statement {
	switch {
	case call.Statement != nil:
		return call.Statement
	case p.scanned.scan(call.Text):
		return &p.scanned.Statement
	}
	s, _ := p.engine.Parse(syntax.Standard, call.Text)
	return s
}

// commit writes the group's rows, and answers its calls.
func (p *pipeline) commit(ctx context.Context) {
	target, ends := p.target, p.ends
	p.target, p.ends = nil, p.ends[:0]
	if len(ends) == 0 {
		return
	}
	defer target.recycle(p.rows)
	rows := p.rows.Slice(0, ends[len(ends)-1]) // A call that failed to join may have left rows after these.
	last, err := target.table.InsertGroup(ctx, rows, p.replace)
	start := 0
	for _, end := range ends {
		if err != nil {
			p.runAlone(ctx)
		} else { // Rows that are shed report the time of the table's last row, which is earlier than theirs.
			p.finish(Result{Changed: int64(end - start), Time: min(rows.Time(end-1), last)}, nil)
		}
		start = end
	}
}

// constantInsert returns the target of an insert whose values are all literals or parameters. It
// returns nil for any other statement, and for one whose table or columns are wrong.
func (s *Statement) constantInsert(params []tuple.Value) (target *insertTarget, replace bool) {
	if s.plain != nil {
		target, _ = s.currentTarget(s.targetOfHead)
		return target, s.plain.Replace
	}
	insert, ok := s.parsed.Tree.(*ast.Insert)
	if !ok || insert.Select != nil || insert.Conflict != nil {
		return nil, false
	}
	if computed, err := s.computedValues(insert, params); err != nil || len(computed) > 0 {
		return nil, false
	}
	target, _ = s.targetOfTree(insert)
	return target, insert.Replace
}

// appendConstants adds the rows of an insert that constantInsert has accepted.
func (s *Statement) appendConstants(rows *tuple.Batch, target *insertTarget, params []tuple.Value) error {
	if s.plain != nil {
		return s.appendLiterals(rows, target)
	}
	return s.appendValues(rows, target, s.parsed.Tree.(*ast.Insert), params, nil)
}
