package rpc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hwcache/hwcache/cache"
)

// TestPostgresForGrafana uses the tables, functions and forms that Grafana's data source for PostgreSQL sends.
func TestPostgresForGrafana(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.exec("create table `Air quality` (at tstamp, room varchar, ppm real)", "create view Rooms as select distinct room from `Air quality`",
		"insert into `Air quality` values ('2026-01-05T10:00:00.25Z', 'a', 1), ('2026-01-05T10:04:59Z', 'a', 3), ('2026-01-05T10:05:00Z', 'a', 8)")
	c := f.dialPostgres("look")
	inUse := len(f.cache.Status().Tables)
	c.gives("[[1500]]", "SELECT current_setting('server_version_num')::int/100 as version")
	c.gives("[]", "SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'")
	c.gives("[[public]]", `SELECT schema_name AS "name" FROM information_schema.schemata WHERE schema_name NOT IN ('pg_toast', 'pg_catalog', 'information_schema') ORDER BY schema_name`)

	const path = "string_to_array(current_setting('search_path'), ',')"
	const onPath = `quote_ident(table_schema) IN (SELECT CASE WHEN trim(entry[n]) = '"$user"' THEN user ELSE trim(entry[n]) END
		FROM generate_series(array_lower(` + path + `, 1), array_upper(` + path + `, 1)) as n, ` + path + ` entry)`
	tables, err := c.try(`SELECT CASE WHEN ` + onPath + ` THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
		FROM information_schema.tables WHERE quote_ident(table_schema) NOT IN ('pg_catalog', 'information_schema') ORDER BY CASE WHEN ` + onPath + ` THEN 0 ELSE 1 END, 1`)
	if err != nil || !strings.HasPrefix(tables, `[["Air quality"] `) || !strings.Contains(tables, "[Rooms]") || !strings.Contains(tables, "[Flows]") {
		t.Errorf("the tables are %s, %v", tables, err)
	}
	for table, want := range map[string]string{
		`'"Air quality"'`: "[[timestamp timestamp with time zone] [at timestamp with time zone] [room text] [ppm double precision]]",
		"'public.Rooms'":  "[[room text]]",
	} {
		c.gives(want, strings.ReplaceAll(`SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
			WHERE CASE WHEN array_length(parse_ident(@), 1) = 2 THEN quote_ident(table_schema) = (parse_ident(@))[1] AND quote_ident(table_name) = (parse_ident(@))[2]
			ELSE quote_ident(table_name) = @ AND `+onPath+` END`, "@", table))
	}
	prints(t, len(f.cache.Status().Tables), fmt.Sprint(inUse)) // Browsing brings no standard table into use.

	const rest = ` FROM "Air quality" WHERE at BETWEEN '2026-01-05T09:00:00.123Z' AND '2026-01-05T11:00:00Z' `
	for _, key := range []string{"1", `"time"`, "time"} {
		c.gives("[[1.7676072e+09 2] [1.7676075e+09 8]]", `SELECT floor(extract(epoch from at)/300)*300 AS "time", avg(ppm)`+rest+"GROUP BY "+key+" ORDER BY "+key)
	}
	c.gives("[[1.76760720025e+09]]", `SELECT round(extract(epoch from at), 2) as "time"`+rest+"LIMIT 1")
	c.gives("[[1.7676072002e+09]]", `SELECT floor(extract(epoch from at)/0.2)*0.2 AS "time"`+rest+"LIMIT 1")
	c.gives("[[1.765152e+09 3]]", `SELECT floor(extract(epoch from at)/2.592e+06)*2.592e+06 AS "time", count(*)`+rest+"GROUP BY 1")
	c.gives("[[2] [1]]", `SELECT count(*)`+rest+"GROUP BY time_bucket('300.000s',at) ORDER BY 1 DESC")
	c.gives("[[1767607500 8]]", `SELECT floor((epoch(at))/60)*60 AS "time", ppm FROM "Air quality" WHERE epoch(at) >= 1767607500 AND epoch(at) <= 1767607600`)
}

func TestPostgresCatalog(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.exec(createKinds, "create table Pairs (a integer, b varchar, c varchar default 'it''s', primary key (a, b))")
	c := f.dialPostgres("look")
	for sql, want := range map[string]string{
		"select to_regclass('public.kinds'), to_regclass('nope'), pg_catalog.version(), 'int8'::regtype::oid":                                                                                           "[[Kinds <nil> PostgreSQL 15.0 (hwcache) 20]]",
		"select attname from pg_attribute where attrelid = 'Pairs'::regclass order by attnum desc limit 2 offset 1":                                                                                     "[[b] [a]]",
		"select column_default from information_schema.columns where table_name = 'pairs' and column_name = 'c'":                                                                                        "[['it''s']]",
		"select table_name, string_agg(column_name, '+' order by ordinal_position desc) from information_schema.key_column_usage where table_name in ('Kinds', 'Pairs') group by 1 having count(*) > 1": "[[Pairs b+a]]",
		"with k as (select * from pg_class where relname like 'kind%') select k.relkind, i.indkey from k left join pg_index i on i.indrelid = k.oid order by 1":                                         "[[i <nil>] [r {2}]]",
		"select datname, spcname from pg_database d join pg_tablespace t on d.dattablespace = t.oid":                                                                                                    "[[home pg_default]]",
		"select count(*), max(oid) from pg_trigger":                                                                        "[[0 <nil>]]",
		"select nspname from pg_namespace where nspname = any (current_schemas(false)) union select 'public'":              "[[public]]",
		"select 1 in (2, null), 1 not in (2, 3), null is distinct from 1, not exists (select 1 from pg_proc) from pg_user": "[[<nil> true true true]]",
		"select has_table_privilege('Kinds', 'insert'), set_config('a.b', 'c', false)":                                     "[[false c]]",
	} {
		c.gives(want, sql)
		c.gives(want, sql, pgx.QueryExecModeSimpleProtocol)
	}
	c.gives("[[c]]", "show a.b")
	c.gives("[[3 true]]", "select a.attnum, a.attname = $2 from pg_class c, pg_attribute a where a.attrelid = c.oid and c.relname = $1 and a.attnum = $3", "Kinds", "N", 3)
}
