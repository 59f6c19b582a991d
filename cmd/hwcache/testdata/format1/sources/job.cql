create table Pulses (n integer);
create persistent table PulseTotal (name varchar primary key, total integer);
