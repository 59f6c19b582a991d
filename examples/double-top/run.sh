hwcache run setup.cql double-top.gapl Stocks=quotes.csv
hwcache run setup.cql double-top.cql Stocks=quotes.csv
