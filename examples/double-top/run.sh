hwcache run setup.cql double-top.gapl Stocks=quotes.csv
