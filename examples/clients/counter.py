"""Speaks to hwcache with nothing but the msgpack package.

It registers an automaton that keeps a running total for each page, inserts
some rows, and prints what the automaton sends.

    python3 examples/clients/counter.py DIR/hwcache.sock
"""
import socket
import sys

import msgpack

AUTOMATON = """
subscribe v to Visits;
map totals;
identifier page;
int total;

initialization { totals = Map(int); }

behavior {
    page = Identifier(v.page);
    total = v.seconds;
    if (hasEntry(totals, page))
        total += lookup(totals, page);
    insert(totals, page, total);
    send(v.page, total);
}
"""

server = socket.socket(socket.AF_UNIX)
server.connect(sys.argv[1])
frames = msgpack.Unpacker(server.makefile("rb", buffering=0))
notifications = []


def call(method, *params):
    """Sends a request and returns its result. Notifications may come first."""
    server.sendall(msgpack.packb([0, 1, method, params]))
    for frame in frames:
        if frame[0] == 2:
            notifications.append(frame)
        elif frame[2]:
            sys.exit(frame[2]["message"])
        else:
            return frame[3]
    sys.exit("the server hung up")


call("exec", "create table Visits (page varchar, seconds integer)")
call("register", AUTOMATON)
call("insert", "Visits", [["/", 3], ["/news", 40], ["/", 5]])
call("drain")  # returns when the automaton has dealt with the rows

for _, method, params in notifications:
    if method == "events":
        for send in params[1]["sends"]:
            print(*send["values"])

result = call("exec", "select count(*) from Visits where seconds > ?", [4])
print(result["rows"][0][0], "long visits")
