-- Warns when a feed of quotes falls below three quarters of its rate over the last ten seconds.
create table Quotes (feed varchar(16), symbol varchar(8), bid real, ask real);

create stream Rates as
select feed, count(*) as quotes from Quotes [range 1 second slide 1 second] group by feed;

-- A feed that stops has no row for the last second, so the join is an outer one.
select wtime(*) as at, usual.feed, coalesce(latest.quotes, 0) as quotes, round(usual.quotes, 1) as usual
from (select feed, avg(quotes) as quotes from Rates [range 10 seconds slide 1 second] group by feed) as usual
left join Rates as latest [range 1 second slide 1 second] on latest.feed = usual.feed
where coalesce(latest.quotes, 0) < 0.75 * usual.quotes
order by usual.feed;
