-- The household's own tables. Devices, Allowances and BWUsage are standard.

create persistent table if not exists Household (
    id varchar primary key,
    zone varchar default '',
    reset_day integer default 1,
    week_start integer default 1,
    warn_percent integer default 80,
    save_seconds integer default 60,
    last_alert integer default 0);
insert into Household (id) select 'settings' where not exists (select id from Household where id = 'settings');

create persistent table if not exists Networks (prefix varchar primary key, kind varchar default 'lan', interface varchar default '');
create persistent table if not exists Router (address varchar primary key, interface varchar default '');
create persistent table if not exists Addresses (ipaddr varchar primary key, macaddr varchar);

create persistent table if not exists History (
    id varchar primary key, period varchar, start tstamp, macaddr varchar, down integer, up integer);

create persistent table if not exists Alerts (
    id integer primary key, kind varchar, who varchar, name varchar, message varchar, used integer, allowed integer);

create persistent table if not exists Restrictions (who varchar primary key, action varchar, rate integer, reason varchar);
create persistent table if not exists Enforcer (id varchar primary key, mode varchar, detail varchar);

-- What household_allowances remembers of each allowance, besides BWUsage.
create persistent table if not exists Ledger (
    who varchar primary key,
    name varchar,
    level integer,       -- that was last announced: 0 fine, 1 warned, 2 used up
    period varchar,
    calendar varchar,    -- the zone and first day by which the reset was worked out
    since tstamp,        -- when counting began
    left_end tstamp,     -- the period that the clock last left by going forward,
    left_bytes integer,  -- and what had been used in it
    ahead_end tstamp,    -- the same for going back
    ahead_bytes integer);

create table if not exists HouseholdRequests (request varchar) capacity 64 KiB;
create table if not exists Traffic (macaddr varchar, ipaddr varchar, remote varchar, down integer, up integer) capacity 8 MiB;
create table if not exists AllowanceStatus (
    who varchar, name varchar, used integer, allowed integer, period varchar, action varchar, state varchar,
    resets tstamp, forecast integer, runs_out tstamp) capacity 2 MiB;

create stream if not exists DeviceRates capacity 2 MiB as
    select macaddr, sum(down) as down, sum(up) as up from Traffic [range 1 second slide 1 second] group by macaddr;
create stream if not exists LineRate capacity 1 MiB as
    select coalesce(sum(down), 0) as down, coalesce(sum(up), 0) as up from Traffic [range 1 second slide 1 second];
