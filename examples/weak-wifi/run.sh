hwcache run weak.gapl ../household.pcapng.gz -e '
    select macaddr, min(rssi) as worst, 100 * sum(nretries) / sum(npkts) as percent_retried
    from Links group by macaddr order by worst'
# A station that is carried away from the access point, and back.
hwcache run weak.gapl Links=walk.csv
