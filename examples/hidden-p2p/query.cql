-- File sharing, found by the words that open it and not by its port.
-- head is the first 64 bytes of a packet's payload.
select istream(tstamp as at, saddr, daddr, dport, dport not between 6881 and 6889 as hidden)
from Packets
where proto = 6 and (head like '_BitTorrent protocol%' or head like 'GNUTELLA CONNECT%' or head like 'GET /announce?%');
