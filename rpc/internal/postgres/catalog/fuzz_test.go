package catalog

import (
	"context"
	"testing"
	"time"

	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// FuzzSelect requires any text to give rows or an error, and rows to have as many columns as were described.
func FuzzSelect(f *testing.F) {
	for _, sql := range []string{
		"select c.*, (_pg_expandarray(i.indkey)).n, row_number() over (partition by relkind order by 1) from pg_class c left join pg_index i on i.indrelid = c.oid",
		"with a (x) as (select unnest('{1,2}'::text[])) select distinct x || E'\\x41', array[x, null][1] from a, generate_series(1, 3) n where n <> all ('{2}') limit $1",
		"select relkind, count(*), string_agg(relname, $2 order by oid desc) from (pg_class cross join pg_user) group by 1 having min(oid) between -1 and 1 / 1 order by 2 offset 1",
		"(select case when attname like 'k%' then format_type(atttypid, 0) else 'p'::regclass::text end from pg_attribute) union all select substring(user, 1, 2)",
		"select exists (select * from pg_proc p where p.x is not null), (select max(name) from pg_settings), cast(nullif(1, 2) as bool) from pg_type t where typname operator(pg_catalog.~) '^i'",
	} {
		f.Add(sql)
	}
	table := tuple.Table{Name: "P", Persistent: true, Schema: tuple.NewSchema(tuple.Column{Name: "k", Type: tuple.String})}
	host := Host{
		Settings:  map[string]string{"a": "b"},
		Set:       func(string, string, bool) error { return nil },
		Relations: func(context.Context) ([]Relation, error) { return []Relation{{Table: table}, {IsView: true}}, nil },
	}
	f.Fuzz(func(t *testing.T, sql string) {
		query, err := Parse(lexer.New(sql, 0))
		if err != nil {
			return
		}
		columns, err := query.Describe(host, make([]tuple.Type, query.Params))
		if err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		params := make([]tuple.Value, query.Params)
		for i := range params {
			params[i] = tuple.IntValue(int64(i + 1))
		}
		_ = query.Run(ctx, host, params, func(rows *tuple.Batch) error {
			if rows.Schema().Len() != columns.Len() {
				t.Errorf("the rows have the columns %s, but were described as %s", rows.Schema(), columns)
			}
			return nil
		})
	})
}
