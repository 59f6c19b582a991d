-- The ten connections that carried most in each week. The window keeps one sum
-- for each connection, and no packets.
select wtime(*) as week_ending, client, server, sum(bytes) as bytes
from Payloads [range 7 days slide 7 days]
group by client, server, opened
order by bytes desc, client
limit 10;
