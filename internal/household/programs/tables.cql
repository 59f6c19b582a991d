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
create persistent table if not exists MergedMacs (macaddr varchar primary key, device varchar);
create persistent table if not exists UnannouncedDevices (macaddr varchar primary key, due tstamp);
create persistent table if not exists HouseholdMembers (id varchar primary key, who varchar, macaddr varchar, kind varchar);

create persistent table if not exists History (
    id varchar primary key, period varchar, start tstamp, macaddr varchar, down integer, up integer);

-- Columns that were added after the first release. The selects fail, before anything is changed, if a table is a user's own.
select zone, reset_day, save_seconds from Household limit 0;
select period, start, macaddr, down, up from History limit 0;
alter table Household add if not exists keep_sites boolean default false, add if not exists server_zone varchar default '';
alter table History add if not exists person varchar default '';

create persistent table if not exists LineHistory (
    id varchar primary key, period varchar, start tstamp, line varchar, down integer, up integer);
create persistent table if not exists LineCounters (interface varchar primary key, line varchar, instance varchar, received integer, sent integer);
create persistent table if not exists ClockJumps (id varchar primary key, origin tstamp, landing tstamp);
create persistent table if not exists SiteHistory (
    id varchar primary key, start tstamp, macaddr varchar, person varchar, site varchar, down integer, up integer);
create table if not exists LineTraffic (
    line varchar, down integer, up integer, missed boolean default false,
    interface varchar default '', instance varchar default '', received integer default 0, sent integer default 0,
    since tstamp default 0, standby boolean default false) capacity 1 MiB;
create table if not exists SiteTraffic (macaddr varchar, person varchar, host varchar, down integer, up integer) capacity 4 MiB;
create table if not exists SiteRequests (macaddr varchar, person varchar, host varchar, uri varchar) capacity 512 KiB;
create table if not exists HistoryImports (period varchar, start tstamp, who varchar, person varchar, down integer, up integer) capacity 64 KiB;
create table if not exists HistorySaves (name varchar) capacity 64 KiB;

create persistent table if not exists Alerts (
    id integer primary key, kind varchar, who varchar, name varchar, message varchar, used integer, allowed integer);
create persistent table if not exists NewAlerts (
    id varchar primary key, kind varchar, who varchar, name varchar, message varchar, used integer default 0, allowed integer default 0);
create persistent table if not exists RequestsForMore (
    macaddr varchar primary key, id varchar, note varchar, asked tstamp, state varchar, answer varchar);
create persistent table if not exists RefusedRows (reason varchar primary key, total integer);

create persistent table if not exists RestrictionRequests (
    id varchar primary key, who varchar, reason varchar, action varchar default 'block', rate integer default 0, ends tstamp default 0);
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
alter table Ledger
    add if not exists left_at tstamp default 0,      -- when the clock was last seen in the period that it left,
    add if not exists left_extra integer default 0;  -- and that period's top-ups

-- What an allowance is to count from. household_allowances takes the row once the allowance has that period.
create persistent table if not exists OpeningCounts (id varchar primary key, period varchar, used integer, since tstamp);

create persistent table if not exists Schedules (
    id varchar primary key, name varchar, who varchar, from_time varchar, to_time varchar,
    days varchar default 'mon,tue,wed,thu,fri,sat,sun', action varchar default 'block', rate integer default 125000, paused tstamp default 0);
create persistent table if not exists ScheduleWindows (id varchar primary key, active boolean, starts tstamp, ends tstamp);
create persistent table if not exists HouseholdRules (
    who varchar primary key, denied tstamp default 0, permitted tstamp default 0, exempt tstamp default 0, speed_limit integer default 0);
create persistent table if not exists NetworkPrefixes (id varchar primary key, who varchar, prefix varchar);
create persistent table if not exists ActiveTime (who varchar primary key, seconds integer, resets tstamp);

-- The model's journal: a change is here, whole, before any of it is made.
create persistent table if not exists HouseholdChanges (id varchar primary key, statements varchar);

-- It has a row while the server runs, so one that is there at a start means a crash.
create persistent table if not exists HouseholdRun (id varchar primary key, started tstamp);

create table if not exists HouseholdRequests (request varchar) capacity 64 KiB;
create table if not exists MembersRefresh (request varchar) capacity 64 KiB;
create table if not exists HouseholdProblems (cause varchar, message varchar) capacity 64 KiB;
create table if not exists AllowanceReviews (requests integer) capacity 64 KiB;
create table if not exists Traffic (macaddr varchar, ipaddr varchar, remote varchar, down integer, up integer) capacity 8 MiB;
create table if not exists DeviceActivity (who varchar) capacity 256 KiB;
create table if not exists AllowanceStatus (
    who varchar, name varchar, used integer, allowed integer, period varchar, action varchar, state varchar,
    resets tstamp, forecast integer, runs_out tstamp) capacity 2 MiB;

-- An integer sum that overflowed would stop its stream. These are exact up to 9 PB a second, and stay there.
create stream if not exists DeviceRates capacity 2 MiB as
    select macaddr, cast(min(coalesce(sum(cast(down as real)), 0), 9e15) as integer) as down,
        cast(min(coalesce(sum(cast(up as real)), 0), 9e15) as integer) as up
    from Traffic [range 1 second slide 1 second] group by macaddr;
create stream if not exists LineRate capacity 1 MiB as
    select cast(min(coalesce(sum(cast(down as real)), 0), 9e15) as integer) as down,
        cast(min(coalesce(sum(cast(up as real)), 0), 9e15) as integer) as up
    from Traffic [range 1 second slide 1 second];
