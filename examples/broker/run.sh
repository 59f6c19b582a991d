hwcache run setup.cql broker.gapl Messages=messages.csv
