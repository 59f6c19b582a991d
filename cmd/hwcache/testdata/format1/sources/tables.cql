create persistent table Edges (n integer primary key, i integer, r real, b boolean, t tstamp, s varchar);
create persistent table ByInt (k integer primary key);
create persistent table ByReal (k real primary key);
create persistent table ByBool (k boolean primary key);
create persistent table ByTime (k tstamp primary key);
create persistent table ByText (k varchar primary key);
create persistent table `Größe mit Raum` (`the key` varchar primary key, i integer default -7, r real default 0.5,
    b boolean default true, t tstamp default '2001-02-03T04:05:06Z', s varchar default 'it''s');
insert into `Größe mit Raum` values ('old');
create persistent table Totals (name varchar primary key, total integer);
insert into Totals values ('readings', 0);
create persistent table Dropped (k integer primary key);
insert into Dropped values (1);
drop table Dropped;

create table Past (n integer, i integer, r real, b boolean, t tstamp, s varchar) capacity 64 KiB archived for 100000 days;
create table Readings (sensor varchar, n integer default 1);
create table Blocks (n integer) capacity 4 KiB on overload block not archived;
create table Drops (n integer) on overload drop;
create table Counts (n integer) on overload keep counts;
alter table Flows capacity 1 MiB archived for 100000 days on overload keep sample;
alter table Flows_shed capacity 8 KiB;

create stream Doubled archived for 100000 days as select istream(sensor, nullif(n * 2, 2) as twice) from Readings;
alter table Doubled capacity 32 KiB;
create stream Sums (sensor, total) as select sensor, sum(n) from Readings [range 1 second slide 1 second] group by sensor;
create stream Busy as select istream(macaddr) from DeviceRates;
