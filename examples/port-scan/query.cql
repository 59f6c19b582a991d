-- Sources that tried over 20 different addresses or ports in a minute.
select wtime(*) as at, saddr as scanner, count(distinct daddr || ' ' || dport) as targets
from Packets [range 1 minute slide 1 minute]
where syn = 1 and ack = 0
group by saddr
having count(distinct daddr || ' ' || dport) > 20;
