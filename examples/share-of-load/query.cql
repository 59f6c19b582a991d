-- The flows that took at least five per cent of all bytes in the last five minutes.
with flows as (
    select saddr, sport, daddr, dport, sum(len) as bytes
    from Packets [range 5 minutes slide 2 minutes]
    group by proto, saddr, sport, daddr, dport
), total as (
    select sum(len) as bytes from Packets [range 5 minutes slide 2 minutes]
)
select wtime(*) as at, saddr, sport, daddr, dport, round(100.0 * flows.bytes / total.bytes, 1) as percent
from flows, total
where flows.bytes * 20 >= total.bytes
order by flows.bytes desc, dport;
