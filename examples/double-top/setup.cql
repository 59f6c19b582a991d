create table Stocks (symbol varchar, price real, volume integer);
