"""Uses the server through psycopg and pandas. The file's name must differ from the module's."""

import datetime
import decimal
import ipaddress
import uuid

import pandas
import psycopg

noon = datetime.datetime(2026, 1, 5, 12, 0, 0, 250, tzinfo=datetime.timezone.utc)
with psycopg.connect() as conn:
    rows = [(f"k{n}", n * 10**n, n / 4, n % 2 == 0, noon + datetime.timedelta(days=n)) for n in range(12)]
    conn.cursor().executemany("insert into Kinds values (%s, %s, %s, %s, %s)", rows)
    conn.commit()
    for binary in (False, True):
        print(conn.execute("select k, n, r, b, at from Kinds", binary=binary).fetchall() == rows)
    others = (decimal.Decimal("-12345.678"), ipaddress.ip_address("10.0.0.1"), uuid.UUID(int=1), b"raw", datetime.timedelta(1, 1), None)
    print(conn.execute("select %b, %b, %b, %b, %b, %b", others).fetchone())
    print(psycopg.ClientCursor(conn).execute("select %s, %s = at from Kinds limit 1", ("a\\b'c", noon)).fetchone())

    frame = pandas.read_sql("select k, n, r, b, at from Kinds where n < %(most)s", conn, params={"most": 1000})
    print(frame.dtypes.astype(str).tolist())
    print(frame.to_csv(index=False), end="")

    with conn.cursor(name="news") as news:
        news.execute("select istream(n, s) from T where n > %s", (1,))
        with conn.cursor().copy("copy T from stdin") as copy:
            for row in [(1, "a"), (2, "b\tc"), (3, "d")]:
                copy.write_row(row)
        print(news.fetchmany(2))
    with conn.cursor().copy("copy T to stdout (format binary)") as copy:
        copy.set_types(["int8", "text"])
        print(list(copy.rows()))

    try:
        conn.execute("insert into Kinds (k) values (%s)", ("k1",))
    except psycopg.errors.UniqueViolation as error:
        print(error.sqlstate)
    try:
        conn.rollback()
    except psycopg.errors.FeatureNotSupported as error:
        print(error)
