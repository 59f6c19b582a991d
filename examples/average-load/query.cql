-- The packets and bits of an average second, over the last minute.
select wtime(*) as at,
       round(count(*) / 60.0, 1) as packets_per_second,
       coalesce(sum(len), 0) * 8 / 60 as bits_per_second
from Packets [range 1 minute slide 30 seconds];
