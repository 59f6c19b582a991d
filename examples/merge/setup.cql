create table Wired (device varchar, port integer, nbytes integer);
create table Wireless (device varchar, band varchar, nbytes integer);
create table Traffic (link varchar, device varchar, nbytes integer);
