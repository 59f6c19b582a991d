-- How many connections are attempted to HTTP and FTP ports in each ten seconds.
select wtime(*) as at, case when dport = 80 then 'http' else 'ftp' end as service, count(*) as attempts
from Packets [range 10 seconds slide 10 seconds]
where syn = 1 and ack = 0 and (dport = 80 or dport = 21)
group by dport
order by dport;
