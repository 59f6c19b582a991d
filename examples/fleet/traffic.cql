-- This groups on the partition key, so each worker runs it whole.
CREATE STREAM PerHost AS
SELECT daddr, sum(nbytes) AS bytes FROM Flows [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY daddr;

-- This does not, so the workers send partial results, and the collector combines them.
CREATE STREAM PerPort AS
SELECT dport, count(*) AS flows, sum(nbytes) AS bytes, max(nbytes) AS largest
FROM Flows [RANGE 1 SECOND SLIDE 1 SECOND] GROUP BY dport;
