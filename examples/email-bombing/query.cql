-- Mail servers that got over three times as much in a minute as in an average one of the last ten.
create stream Mail as
select daddr as server, count(*) as packets, sum(len) as bytes
from Packets [range 1 minute slide 1 minute]
where proto = 6 and dport = 25
group by daddr;

select wtime(*) as at, latest.server, latest.packets, latest.bytes
from Mail as latest [range 1 minute slide 1 minute]
join (select server, avg(bytes) as bytes from Mail [range 10 minutes slide 1 minute] group by server) as usual
  on usual.server = latest.server
where latest.bytes > 3 * usual.bytes;
