# Two minutes of a household's packets.
hwcache run allowances.cql allowance.gapl ../household.pcapng.gz -e 'select ipaddr, bytes from BWUsage order by ipaddr'
# The turn of a month.
TZ=UTC hwcache run allowances.cql allowance.gapl Flows=month-end.csv -e 'select ipaddr, bytes from BWUsage order by ipaddr'
