hwcache run setup.cql pass-through.gapl Stocks=quotes.csv -e 'select * from Copies'
