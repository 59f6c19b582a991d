-- How long each connection lasted, from its first SYN to its second FIN or a reset.
select istream(client, server, (tstamp - opened) / 1000000 as milliseconds, ending)
from Closed;
