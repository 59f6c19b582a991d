package store

import (
	"database/sql"
	"fmt"
	"iter"
)

// A Definition is something that comes back after a restart. The store does not look into its body.
type Definition struct{ Kind, Name, Body string }

// A Row is one row of a persistent table.
type Row struct {
	Table         string
	Key, Cells    []byte // the cells of its key, and the others
	Written, Time uint64
	Removed       bool // in an edit; only Table and Key then matter
}

// An Edit is what one transaction does, in the order of its fields.
type Edit struct {
	Clear    []string     // tables to empty
	Undefine []Definition // bodies do not matter
	Define   []Definition // one that exists keeps its place in the order
	Rows     iter.Seq[Row]
	Cut      *Cut // nil if it stays as it is
}

func (d Definition) checksum() int64 { return checksum(nil, []string{d.Kind, d.Name, d.Body}) }

func (r Row) checksum() int64 {
	return checksum(r.Cells, []string{r.Table, string(r.Key)}, r.Written, r.Time)
}

// Apply makes an edit, all or none, and returns once it is on disk.
// Repeating a definition writes nothing, so that works on a full disk too.
func (s *Store) Apply(edit Edit) error {
	s.checked = nil
	if err := s.db.commit(edit.apply); err != nil || edit.Cut == nil {
		return err
	}
	s.cut = *edit.Cut
	if s.archive != nil {
		s.archive.savedCut.Store(s.cut.Number)
	}
	return nil
}

func (edit Edit) apply(tx *sql.Tx) error {
	for _, table := range edit.Clear {
		if _, err := tx.Exec("DELETE FROM rows WHERE owner = ?", table); err != nil {
			return err
		}
	}
	for _, d := range edit.Undefine {
		if _, err := tx.Exec("DELETE FROM definitions WHERE kind = ? AND name = ?", d.Kind, d.Name); err != nil {
			return err
		}
	}
	for _, d := range edit.Define {
		_, err := tx.Exec(`INSERT INTO definitions (kind, name, body, checksum) VALUES (?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET body = excluded.body, checksum = excluded.checksum WHERE body != excluded.body`,
			d.Kind, d.Name, d.Body, d.checksum())
		if err != nil {
			return err
		}
	}
	if err := writeRows(tx, edit.Rows); err != nil || edit.Cut == nil {
		return err
	}
	return writeCut(tx, *edit.Cut)
}

func writeRows(tx *sql.Tx, rows iter.Seq[Row]) error {
	if rows == nil {
		return nil
	}
	// The driver binds a nil slice as NULL.
	put, err := tx.Prepare("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?, ?, coalesce(?, x''))")
	if err != nil {
		return err
	}
	defer put.Close()
	for r := range rows {
		if r.Removed {
			_, err = tx.Exec("DELETE FROM rows WHERE owner = ? AND key = ?", r.Table, r.Key)
		} else {
			_, err = put.Exec(r.Table, r.Key, int64(r.Written), int64(r.Time), r.checksum(), r.Cells)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Definitions returns the definitions in the order in which they were made.
func (s *Store) Definitions() ([]Definition, error) { return readDefinitions(s.db.DB) }

// Rows visits every row.
func (s *Store) Rows(visit func(Row) error) error {
	if checked := s.checked; checked != nil {
		s.checked = nil
		return checked.drain(visit)
	}
	return readRows(s.db.DB, func(r Row, _ int64) error { return visit(r) })
}

func readDefinitions(db *sql.DB) (all []Definition, err error) {
	err = each(db, func(scan func(...any) error) error {
		var d Definition
		var sum int64
		if err := scan(&d.Kind, &d.Name, &d.Body, &sum); err != nil {
			return err
		}
		if sum != d.checksum() {
			return fmt.Errorf("%w: the definition of %.60q fails its checksum", ErrDamaged, d.Name)
		}
		all = append(all, d)
		return nil
	}, "SELECT kind, name, body, checksum FROM definitions ORDER BY position")
	return all, err
}

// readRows visits each row with its checksum. The bytes of a row are valid during the visit.
func readRows(db *sql.DB, visit func(Row, int64) error) error {
	// Package sql fills these types without a copy, and without reflection.
	var table string
	var key, cells sql.RawBytes
	var written, time, sum any
	into := []any{&table, &key, &written, &time, &sum, &cells}
	return each(db, func(scan func(...any) error) error {
		if err := scan(into...); err != nil {
			return err
		}
		order, hasOrder := written.(int64)
		at, hasTime := time.(int64)
		r := Row{Table: table, Key: key, Cells: cells, Written: uint64(order), Time: uint64(at)}
		stored, hasSum := sum.(int64)
		if !hasOrder || !hasTime || !hasSum || stored != r.checksum() {
			return fmt.Errorf("%w: a row of %.60q fails its checksum", ErrDamaged, r.Table)
		}
		return visit(r, stored)
	}, "SELECT owner, key, written, time, checksum, cells FROM rows")
}
