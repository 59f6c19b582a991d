save tables.rc $'create table Readings (room varchar(16), celsius real)\n'
