save /etc/hwcache/tables.cql "$(<examples/allowance/allowances.cql)"
cp examples/allowance/allowance.gapl /etc/hwcache
