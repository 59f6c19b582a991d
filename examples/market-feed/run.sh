hwcache run query.cql Quotes=quotes.csv
