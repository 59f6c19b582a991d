hwcache run setup.cql pass-through.gapl Stocks=quotes.csv -e 'select * from Copies'
hwcache run setup.cql pass-through.cql Stocks=quotes.csv -e 'select * from Copied'
