-- The same copy as a named stream.
create stream Copied as select * from Stocks;
