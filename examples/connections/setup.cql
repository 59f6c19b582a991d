-- What connections.gapl publishes. A connection is its two ends and the time of
-- its first SYN, because a later one can use the same addresses and ports.
create table Payloads (client varchar(64), server varchar(64), opened tstamp, bytes integer);
create table Closed (client varchar(64), server varchar(64), opened tstamp, ending varchar(8));
