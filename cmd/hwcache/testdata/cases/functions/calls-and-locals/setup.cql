-- Functions, their parameters, and variables that start afresh.
create table N (v integer);
