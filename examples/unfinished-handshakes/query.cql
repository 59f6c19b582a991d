-- Handshakes that the server answered, and the client did not complete within two minutes.
-- The window is one slide longer than that, so each is reported once.
select answer.tstamp as answered, answer.daddr as client, answer.saddr as server, answer.sport as port
from Packets as answer [range 130 seconds slide 10 seconds]
where answer.syn = 1 and answer.ack = 1
  and answer.tstamp < wtime(*) - interval '2 minutes'
  and not exists (
      select 1 from Packets as reply [range 130 seconds slide 10 seconds]
      where reply.saddr = answer.daddr and reply.sport = answer.dport
        and reply.daddr = answer.saddr and reply.dport = answer.sport
        and reply.syn = 0 and reply.ack = 1 and reply.acknum = (answer.seq + 1) % 4294967296
        and reply.tstamp <= answer.tstamp + interval '2 minutes')
order by answered;
