hwcache run setup.cql merge.gapl Wired=wired.csv Wireless=wireless.csv -e 'select * from Traffic'
