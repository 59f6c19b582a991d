create view Large as select k, n from Kinds where n > 1;
\dt Kind*
\dv
\di kinds*
\d Kinds
\d+ t
\d "Large"
\d Nope
\dn
\df
\o /dev/null
\dt
\dt+
\d
\l+
\du
\o
copy Kinds (k, n, at) from stdin csv;
one,1,2026-07-01 12:00:00.5+00
"two, too",2,
\.
set time zone 'Asia/Kolkata';
select k, n, r, at from Kinds;
\copy (select * from Large) to stdout csv header
select k, nope
from Kinds;
\set FETCH_COUNT 1
select k from Kinds;
\unset FETCH_COUNT
begin;
delete from Kinds;
rollback;
show transaction isolation level;
