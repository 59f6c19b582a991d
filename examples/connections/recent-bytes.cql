-- The bytes of data that each connection carried, both ways, in the last ten seconds.
select wtime(*) as at, client, server, sum(bytes) as bytes
from Payloads [range 10 seconds slide 10 seconds]
group by client, server, opened
order by opened, client;
