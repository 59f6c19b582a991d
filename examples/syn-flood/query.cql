-- Servers that left over 100 SYNs unanswered in a minute. A reset is an answer too.
select wtime(*) as at, ask.daddr as server, count(*) as unanswered, count(distinct ask.saddr) as sources
from Packets as ask [range 1 minute slide 1 minute]
left join Packets as answer [range 1 minute slide 1 minute]
  on answer.saddr = ask.daddr and answer.sport = ask.dport
 and answer.daddr = ask.saddr and answer.dport = ask.sport
 and answer.ack = 1 and answer.acknum = (ask.seq + 1) % 4294967296
where ask.syn = 1 and ask.ack = 0 and answer.saddr is null
group by ask.daddr
having count(*) > 100;
