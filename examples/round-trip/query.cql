-- The time from each SYN to its answer, as a stream.
create stream RoundTrips as
select istream(ask.daddr as server, (answer.tstamp - ask.tstamp) / 1000000.0 as ms)
from Packets as ask [range 10 seconds], Packets as answer [range 10 seconds]
where ask.syn = 1 and ask.ack = 0 and answer.syn = 1 and answer.ack = 1
  and answer.saddr = ask.daddr and answer.sport = ask.dport
  and answer.daddr = ask.saddr and answer.dport = ask.sport
  and answer.acknum = (ask.seq + 1) % 4294967296;

-- Its range for each server, every ten minutes.
select wtime(*) as at, server, count(*) as samples, min(ms) as least, round(avg(ms), 1) as mean, max(ms) as most
from RoundTrips [range 10 minutes slide 10 minutes]
group by server
order by server;
