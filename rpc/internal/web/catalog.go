package web

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/tuple"
)

// health needs no token, so it reveals only whether the server answers and can write to disk.
func (x *exchange) health() error {
	status, text := http.StatusOK, "ok\n"
	if x.core.Cache.Status().StorageError != "" {
		status, text = http.StatusServiceUnavailable, "storage is failing\n"
	}
	x.send(status, "text/plain; charset=utf-8", []byte(text))
	return nil
}

func (x *exchange) status() error { return x.answer(x.core.Status()) }

func describeTable(table tuple.Table) wire.Table[json.RawMessage] {
	return wire.DescribeTable[json.RawMessage](table, output.AppendJSON)
}

func (x *exchange) tables() error {
	tables := []wire.Table[json.RawMessage]{}
	for _, name := range x.core.Cache.TableNames() {
		if table, ok := x.core.Cache.Table(name); ok {
			tables = append(tables, describeTable(table))
		}
	}
	return x.answer(map[string]any{"tables": tables})
}

func (x *exchange) table() error {
	table, err := x.core.Table(x.PathValue("name"))
	if err != nil {
		return err
	}
	return x.answer(describeTable(table))
}

func (x *exchange) automata() error {
	return x.answer(map[string]any{"automata": x.core.Status().Automata})
}

func (x *exchange) automaton() error {
	name, automata := x.PathValue("name"), x.core.Status().Automata
	i := slices.IndexFunc(automata, func(a clients.WorkerStatus) bool { return a.Name == name })
	if i < 0 {
		return wire.Errorf(wire.CodeNotFound, "there is no automaton %.100q", name)
	}
	return x.answer(automata[i])
}

// register always saves the automaton, since HTTP has no lasting connection to tie it to.
func (x *exchange) register() error {
	fromOldest, err := x.flag("from_oldest")
	if err != nil {
		return err
	}
	source, err := x.text()
	if err != nil {
		return err
	}
	name := x.PathValue("name")
	spec := cache.AutomatonSpec{Name: name, File: name + ".gapl", Source: string(source), Save: true, FromOldest: fromOldest}
	if _, err := x.core.Cache.Register(x.Context(), spec); err != nil {
		return err
	}
	return x.answer(wire.Registered{Name: name})
}

func (x *exchange) unregister() error {
	if err := x.core.Cache.Unregister(x.Context(), x.PathValue("name")); err != nil {
		return err
	}
	return x.answer(struct{}{})
}

func (x *exchange) check() error {
	source, err := x.text()
	if err != nil {
		return err
	}
	if _, err := gapl.Compile("body", string(source), x.core.Cache); err != nil {
		return err
	}
	return x.answer(struct{}{})
}
