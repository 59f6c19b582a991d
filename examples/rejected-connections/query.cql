-- How many more connections were asked for than were accepted, in each ten seconds that had any.
select wtime(*) as at, count(*) - sum(ack) as asked, count(*) - 2 * sum(ack) as rejected
from Packets [range 10 seconds slide 10 seconds]
where syn = 1
having count(*) > 2 * sum(ack);
