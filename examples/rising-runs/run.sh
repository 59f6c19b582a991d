hwcache run setup.cql rising-runs.gapl Stocks=quotes.csv
