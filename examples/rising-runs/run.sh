hwcache run setup.cql rising-runs.gapl Stocks=quotes.csv
hwcache run setup.cql rising-runs.cql Stocks=quotes.csv
