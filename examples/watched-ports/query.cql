-- The packets sent to each port in a table, over the last five minutes.
-- The table can change while the query runs.
create persistenttable Watched (port integer primary key, service varchar(16));
insert into Watched values (22, 'ssh'), (25, 'mail'), (443, 'https');

select wtime(*) as at, w.service, count(*) as packets
from Packets as p [range 5 minutes slide 2 minutes]
join Watched as w on w.port = p.dport
group by w.service
order by w.service;
