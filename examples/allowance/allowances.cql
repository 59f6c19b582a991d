-- The bytes that each host may receive in a month.
insert into Allowances values
    ('192.168.1.20', 40000000),
    ('192.168.1.21', 40000000),
    ('192.168.1.23', 1000000),
    ('192.168.1.24', 50000000);

create persistenttable Periods (name varchar primary key, month integer);
