create table Messages (subject varchar, body varchar);
create persistenttable Routes (inbox varchar primary key, prefix varchar);
insert into Routes values ('heating', 'home/temperature/'), ('log', 'home/');
