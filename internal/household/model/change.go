package model

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// This file makes each change one step: safe to repeat, refused if stale, and never left half done.
//
// The cache has no transaction that spans statements. So a change is first collected in an edit, and
// stored as one row of HouseholdChanges. Once that row is written the change will be made, if need be
// by [Model.FinishChanges]. The row then stays, emptied, so that a repeat of the request is known.

const (
	// Limit in requests: The `request_id`s that are remembered. The oldest is forgotten.
	rememberedChanges = 256
	// abandonedAfter is how long a change may take before another is to finish it.
	abandonedAfter = 10 * time.Second
)

// VersionNew is the version of what does not exist yet.
const VersionNew = "new"

// A Guard makes a change safe to send from a form that has been open for a while, over a link that loses replies.
type Guard struct {
	RequestID string `json:"request_id"` // a change that has been made under this id is not made again
	Version   string `json:"version"`    // the change is refused unless its subject has this version
}

// expect refuses the change if its subject's version is not the expected one. What does not exist has the version "".
func (g Guard) expect(label, version string) error {
	label = output.Printable(label)
	switch {
	case g.Version == "" || g.Version == version || g.Version == VersionNew && version == "":
		return nil
	case g.Version == VersionNew:
		return refusef(ErrStale, "%s exists already, so nothing was changed", label)
	case version == "":
		return refusef(ErrStale, "%s has been removed in the meantime, so nothing was changed", label)
	default:
		return refusef(ErrStale, "%s has been changed in the meantime, so nothing was changed: look again, and then repeat it", label)
	}
}

// versionOf returns a short text that differs whenever one of the fields does.
func versionOf(fields ...any) string {
	hash := sha256.New()
	for _, field := range fields {
		fmt.Fprintf(hash, "%q", fmt.Sprint(field))
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

type statement struct {
	cql    string
	params []tuple.Value
}

// An edit is the writes of one change.
type edit struct {
	statements []statement
	redo       []statement // the same, in a form that is harmless if it has run already
}

// exec adds a statement that is harmless to run twice.
func (e *edit) exec(cql string, params ...tuple.Value) {
	e.execOnce(statement{cql, params}, statement{cql, params})
}

func (e *edit) execOnce(s, redo statement) {
	e.statements, e.redo = append(e.statements, s), append(e.redo, redo)
}

// update changes a row, if there is one.
func (e *edit) update(at rowKey, u update) {
	if len(u.columns) > 0 {
		s := u.statement(at)
		e.exec(s.cql, s.params...)
	}
}

// put makes the row if there is none. An upsert would not do: it resets the other columns.
func (e *edit) put(at rowKey, u update) {
	e.update(at, u)
	key := tuple.StringValue(at.key)
	e.exec(fmt.Sprintf("insert into %[1]s (%[3]s) select %[4]s? where not exists (select 1 from %[1]s where %[2]s = ?)",
		at.table, at.column, strings.Join(append(slices.Clip(u.columns), at.column), ", "), strings.Repeat("?, ", len(u.columns))),
		append(slices.Clip(u.values), key, key)...)
}

func (e *edit) delete(at rowKey) {
	e.exec(fmt.Sprintf("delete from %s where %s = ?", at.table, at.column), tuple.StringValue(at.key))
}

// commit makes the change that plan collects from an up-to-date view. For a repeated request, it does not call plan.
func (m *Model) commit(ctx context.Context, guard Guard, plan func(*View, *edit) error) error {
	id := versionOf(guard.RequestID)
	return m.change(ctx, func(v *View) error {
		if guard.RequestID == "" {
			id = rand.Text()
		} else if known, err := m.exec(ctx, "select 1 from HouseholdChanges where id = ?", tuple.StringValue(id)); err != nil {
			return err
		} else if known.Rows.Len() > 0 {
			return m.finishChanges(ctx, "id = ?", tuple.StringValue(id))
		}
		var e edit
		if err := plan(v, &e); err != nil {
			return err
		}
		if len(e.statements) <= 1 && guard.RequestID == "" {
			return m.run(ctx, e.statements)
		}
		if _, err := m.exec(ctx, "insert into HouseholdChanges values (?, ?)", tuple.StringValue(id), tuple.StringValue(encodeStatements(e.redo))); err != nil {
			return err
		}
		if err := m.complete(context.WithoutCancel(ctx), id, e.statements); err != nil {
			return fmt.Errorf("the change is recorded, and the server will finish it when it can: %w", err)
		}
		return nil
	})
}

func (m *Model) run(ctx context.Context, statements []statement) error {
	for _, s := range statements {
		if _, err := m.exec(ctx, s.cql, s.params...); err != nil {
			return err
		}
	}
	return nil
}

// complete runs a recorded change's statements, and empties its row.
func (m *Model) complete(ctx context.Context, id string, statements []statement) error {
	var e edit
	e.exec(fmt.Sprintf("delete from HouseholdChanges where statements = '' and id not in (select id from HouseholdChanges order by tstamp desc limit %d)", rememberedChanges))
	e.exec("update HouseholdChanges set statements = '' where id = ?", tuple.StringValue(id))
	return m.run(ctx, slices.Concat(statements, e.statements))
}

// FinishChanges makes the rest of each change that was cut short, as by a crash, a lost connection or a full disk.
// It does so at once, and then from time to time until ctx ends.
func (m *Model) FinishChanges(ctx context.Context, report func(error)) {
	for condition := "true"; ctx.Err() == nil; condition = isAbandoned() {
		if err := m.finishChanges(ctx, condition); err != nil && ctx.Err() == nil {
			report(err)
		}
		select {
		case <-time.After(abandonedAfter):
		case <-ctx.Done():
		}
	}
}

func isAbandoned() string {
	return fmt.Sprintf("tstamp not between now() - interval '%.0f seconds' and now()", abandonedAfter.Seconds())
}

func (m *Model) finishChanges(ctx context.Context, condition string, params ...tuple.Value) error {
	type recorded struct{ id, statements string }
	unfinished, err := selectRows(ctx, m, func(r row) recorded { return recorded{r.text("id"), r.text("statements")} },
		"select id, statements from HouseholdChanges where statements <> '' and "+condition+" order by tstamp", params...)
	if err != nil {
		return err
	}
	for _, change := range unfinished {
		statements, err := decodeStatements(change.statements)
		if err == nil {
			err = m.complete(ctx, change.id, statements)
		}
		if err != nil {
			return fmt.Errorf("finishing the row %q of HouseholdChanges: %w", change.id, err)
		}
	}
	return nil
}

// A storedStatement is a statement in JSON. A time is stored as its nanoseconds, which a tstamp column takes too.
type storedStatement struct {
	CQL    string `json:"cql"`
	Params []any  `json:"params"`
}

func encodeStatements(statements []statement) string {
	stored := make([]storedStatement, len(statements))
	for i, s := range statements {
		stored[i].CQL = s.cql
		for _, value := range s.params {
			var param any
			switch value.Type() {
			case tuple.Int:
				param = value.Int()
			case tuple.Tstamp:
				param = int64(value.Tstamp())
			case tuple.Bool:
				param = value.Bool()
			default:
				param = value.String()
			}
			stored[i].Params = append(stored[i].Params, param)
		}
	}
	text, _ := json.Marshal(stored) // these types always encode
	return string(text)
}

func decodeStatements(text string) ([]statement, error) {
	var stored []storedStatement
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&stored); err != nil {
		return nil, err
	}
	statements := make([]statement, len(stored))
	for i, s := range stored {
		statements[i].cql = s.CQL
		for _, param := range s.Params {
			value := tuple.StringValue(fmt.Sprint(param))
			switch param := param.(type) {
			case bool:
				value = tuple.BoolValue(param)
			case json.Number:
				n, err := param.Int64()
				if err != nil {
					return nil, err
				}
				value = tuple.IntValue(n)
			}
			statements[i].params = append(statements[i].params, value)
		}
	}
	return statements, nil
}
