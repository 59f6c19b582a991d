-- The columns of a row are read and set by name.
create table Use (host varchar, n integer);
create persistent table Quota (host varchar primary key, used integer, most integer, note varchar);
insert into Quota values ('tv', 0, 10, 'keep');
