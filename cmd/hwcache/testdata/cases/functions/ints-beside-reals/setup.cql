-- An int beside a real is promoted.
create table R (celsius real);
