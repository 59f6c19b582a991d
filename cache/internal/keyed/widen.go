package keyed

import (
	"unsafe"

	"github.com/hwcache/hwcache/tuple"
)

// Widen gives the table a schema that has more columns at its end, in which every row gets the defaults. The
// rows keep their stamps, so none needs saving. It calls commit once it has room, and changes nothing if that fails.
func (t *Table) Widen(schema *tuple.Schema, commit func() error) error {
	var defaults []tuple.Value
	for _, column := range schema.Columns()[t.store.Width:] {
		defaults = append(defaults, column.Default)
	}
	growth := int64(t.Len()) * (int64(len(defaults))*int64(unsafe.Sizeof(tuple.Value{})) + textBytes(defaults))
	if err := t.makeRoom(growth); err != nil {
		return err
	}
	if err := commit(); err != nil {
		return err
	}
	t.announceChange() // The next save then lets go of the narrow pages.
	for i, narrow := range t.store.Pages {
		wide := &page{Generation: t.store.Generation, Cells: make([]tuple.Value, pageRows*schema.Len()), Stamps: narrow.Stamps, Given: narrow.Given}
		for slot, stamp := range &narrow.Stamps {
			if stamp.Order != 0 {
				cells := wide.Row(slot, schema.Len())
				copy(cells, narrow.Row(slot, t.store.Width))
				copy(cells[t.store.Width:], defaults)
			}
		}
		t.store.Pages[i] = wide
	}
	t.copied.Add(t.bytes)
	t.bytes += growth
	t.setSchema(schema)
	return nil
}
