-- The same runs as a pattern.
select istream(symbol, prices) from Stocks match_recognize (
    partition by symbol
    measures string_agg(price, '  ') as prices
    pattern (Start Up{3,})
    define Up as price > prev(price));
