-- A stateless firewall: Passed has every packet but UDP and TCP on port 6881.
create stream Passed as
select istream(proto, saddr, sport, daddr, dport, len)
from Packets
where not (proto = 17 or proto = 6 and (sport = 6881 or dport = 6881));

-- How much it lets through each minute.
select wtime(*) as at, offered.n as offered, passed.n as passed
from (select count(*) as n from Packets [range 1 minute slide 1 minute]) as offered,
     (select count(*) as n from Passed [range 1 minute slide 1 minute]) as passed;
