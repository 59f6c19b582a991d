create table Stocks (symbol varchar, price real, volume integer);
create table Copies (symbol varchar, price real, volume integer);
