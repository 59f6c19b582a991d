package postgres

import (
	"context"
	"maps"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/postgres/catalog"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
)

// catalogHost tells the catalog about the cache and about this connection.
func (c *conn) catalogHost() catalog.Host {
	settings := maps.Clone(c.settings.values)
	settings["transaction_read_only"] = onOff(c.isReadOnly() || c.role < backend.Admin)
	return catalog.Host{
		Database: c.settings.database, User: settings["session_authorization"], Process: int64(c.key.ProcessID), Admin: c.role == backend.Admin,
		Settings: settings, Relations: c.relations, Budget: c.core.Cache.Budget(),
		Set: func(name, value string, local bool) error {
			if local {
				return c.settings.setUntilEnd(name, value)
			}
			return c.settings.setForSession(name, value)
		},
	}
}

// relations lists the tables and the views. Naming a standard table would bring it into use, so it is described without that.
func (c *conn) relations(ctx context.Context) (relations []catalog.Relation, _ error) {
	all, err := c.core.Cache.Exec(ctx, "SHOW TABLES")
	if err != nil {
		return nil, err
	}
	inUse := map[string]cache.TableStatus{}
	for _, status := range c.core.Cache.Status().Tables {
		inUse[status.Name] = status
	}
	for i := range all.Rows.Len() {
		name := all.Rows.Text(i, 0)
		status, used := inUse[name]
		r := catalog.Relation{Rows: status.Rows, Bytes: status.Bytes}
		var found bool
		if used {
			r.Table, found = c.core.Cache.Table(name)
		} else if r.Table, found = standard.Find(name); !found {
			r.Name, r.IsView, found = name, true, true
			// A view whose tables are gone is listed with no columns.
			if view, err := c.core.Prepare(c.role, "SELECT * FROM "+lexer.Quote("`", name)); err == nil {
				_, r.Schema, _ = view.Describe(nil)
			}
		}
		if found {
			relations = append(relations, r)
		}
	}
	return relations, nil
}
