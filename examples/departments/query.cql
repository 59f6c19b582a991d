-- The traffic to and from each department's addresses, over the last five minutes.
create persistenttable Departments (prefix varchar(46) primary key, name varchar(16));
insert into Departments values ('10.1.0.0/16', 'sales'), ('10.2.0.0/16', 'lab'), ('2001:db8:3::/48', 'design');

select wtime(*) as at, d.name, sum(p.len) as bytes
from Packets as p [range 5 minutes slide 2 minutes], Departments as d
where d.prefix >> p.saddr or d.prefix >> p.daddr
group by d.name
order by d.name;
