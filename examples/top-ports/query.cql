-- The ten destination ports with most packets in the last five minutes, among those with over 100.
select wtime(*) as at, dport, count(*) as packets
from Packets [range 5 minutes slide 2 minutes]
group by dport
having count(*) > 100
order by packets desc, dport
limit 10;
