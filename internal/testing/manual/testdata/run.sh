gunzip <examples/household.pcapng.gz >home.pcapng
save tables.cql 'create table Trades (symbol varchar, price real)'
save alerts.gapl 'subscribe t to Trades; behavior { if (t.price > 100.0) send(t.symbol); }'
save monday.csv $'symbol,price\nACME,101.5\n'
gzip <monday.csv >tuesday.csv.gz
save sales.csv $'item;price\ncake;2\ntea;1,234\n'
