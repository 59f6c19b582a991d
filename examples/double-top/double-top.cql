-- The same M as a pattern. Matches may overlap, since the second peak of one can be the first of the next.
select istream(symbol, peak, neckline, price) from Stocks match_recognize (
    partition by symbol
    measures Up.price as peak, Down.price as neckline, Break.price as price
    after match skip to next row
    pattern (Top Down+ Up+ Slide*? Break)
    define Top as price > prev(price),
           Down as price <= prev(price),
           Up as price >= prev(price) and Down.price < Top.price,
           Slide as price <= prev(price) and Up.price > Down.price,
           Break as price < prev(price) and price < Down.price and Up.price > Down.price
                and Up.price between 0.98 * Top.price and 1.02 * Top.price);
