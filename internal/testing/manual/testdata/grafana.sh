# Needs: psql python3

# panel_queries prints each query of the dashboard on a line, with its macros replaced as Grafana would.
panel_queries() {
  python3 - "$checkout/docs/guides/grafana-household.json" <<'END'
import json, re, sys
for panel in json.load(open(sys.argv[1]))["panels"]:
    sql = panel["targets"][0]["rawSql"].replace("\n", " ").replace("$__interval_ms", "60000")
    sql = re.sub(r"\$__timeGroupAlias\(([^,]+),[^)]*\)", r'floor(extract(epoch from \1)/60)*60 AS "time"', sql)
    print(re.sub(r"\$__timeFilter\(([^)]+)\)", r"\1 BETWEEN '2020-01-01T00:00:00.5Z' AND '2200-01-01T00:00:00Z'", sql))
END
}

has_rows() {
  hwcache query "insert into HouseholdRequests values ('save')" &&
    PGPASSWORD=$(cat /var/lib/hwcache/read.token) psql -h localhost -U grafana --csv --tuples-only -c "$1" | grep .
}

# Every panel shows something for a household with one device, which has used up its allowance.
at_end() {
  local queries query
  hwcache query "insert into Devices (macaddr, name, person) values ('02:00:00:00:00:01', 'tablet', 'Alice');
    insert into Allowances (ipaddr, bytes) values ('person:Alice', 1000)" || return
  await has_rows 'select * from AllowanceStatus' || return
  hwcache query "insert into Traffic (macaddr, ipaddr, remote, down, up) values ('02:00:00:00:00:01', '192.168.1.20', '203.0.113.2', 5000, 100)" || return
  queries=$(panel_queries) || return
  while read -r query; do await has_rows "$query" </dev/null || return; done <<<"$queries"
}
