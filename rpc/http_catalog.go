package rpc

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// health tells anyone whether the server answers and can store, and nothing more.
func (x *exchange) health() error {
	status, text := http.StatusOK, "ok\n"
	if x.door.cache.Status().StorageError != "" {
		status, text = http.StatusServiceUnavailable, "storage is failing\n"
	}
	x.send(status, "text/plain; charset=utf-8", []byte(text))
	return nil
}

func (x *exchange) status() error { return x.answer(x.door.status()) }

type tableJSON struct {
	Name       string       `json:"name"`
	Persistent bool         `json:"persistent"`
	Columns    []columnJSON `json:"columns"`
}

type columnJSON struct {
	Name     string          `json:"name"`
	Type     string          `json:"type"`
	Alias    string          `json:"alias,omitempty"`
	Nullable bool            `json:"nullable,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
}

func describeTable(table tuple.Table) tableJSON {
	described := tableJSON{Name: table.Name, Persistent: table.Persistent}
	for _, c := range table.Schema.Columns() {
		column := columnJSON{Name: c.Name, Type: c.Type.String(), Alias: c.Alias, Nullable: c.Nullable}
		if !c.Default.IsNull() {
			column.Default = output.AppendJSON(nil, c.Default)
		}
		described.Columns = append(described.Columns, column)
	}
	return described
}

func (x *exchange) tables() error {
	tables := []tableJSON{}
	for _, name := range x.door.cache.TableNames() {
		if table, ok := x.door.cache.Table(name); ok {
			tables = append(tables, describeTable(table))
		}
	}
	return x.answer(map[string][]tableJSON{"tables": tables})
}

func (x *exchange) table() error {
	table, err := x.findTable()
	if err != nil {
		return err
	}
	return x.answer(describeTable(table))
}

func (x *exchange) findTable() (tuple.Table, error) {
	name := x.PathValue("name")
	table, ok := x.door.cache.Table(name)
	if !ok {
		return table, refusal(http.StatusNotFound, wire.CodeFailed, "there is no table %.100q%s", name, diag.Suggest(name, x.door.cache.TableNames()))
	}
	return table, nil
}

func (x *exchange) automata() error {
	return x.answer(map[string][]clients.WorkerStatus{"automata": x.door.status().Automata})
}

func (x *exchange) automaton() error {
	name, automata := x.PathValue("name"), x.door.status().Automata
	i := slices.IndexFunc(automata, func(a clients.WorkerStatus) bool { return a.Name == name })
	if i < 0 {
		return refusal(http.StatusNotFound, wire.CodeFailed, "there is no automaton %.100q", name)
	}
	return x.answer(automata[i])
}

// register saves the automaton: HTTP has no connection for it to live and die with.
func (x *exchange) register() error {
	fromOldest, err := x.flag("from_oldest")
	if err != nil {
		return err
	}
	source, err := x.body()
	if err != nil {
		return err
	}
	name := x.PathValue("name")
	spec := cache.AutomatonSpec{Name: name, File: name + ".gapl", Source: string(source), Save: true, FromOldest: fromOldest}
	if _, err := x.door.cache.Register(x.Context(), spec); err != nil {
		return err
	}
	return x.answer(map[string]string{"name": name})
}

func (x *exchange) unregister() error {
	if err := x.door.cache.Unregister(x.Context(), x.PathValue("name")); err != nil {
		return err
	}
	return x.answer(struct{}{})
}

func (x *exchange) check() error {
	source, err := x.body()
	if err != nil {
		return err
	}
	if _, err := gapl.Compile("body", string(source), x.door.cache); err != nil {
		return err
	}
	return x.answer(struct{}{})
}
