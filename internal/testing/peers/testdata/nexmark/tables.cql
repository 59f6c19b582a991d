-- The auction of NEXMark (Tucker, Tufte, Papadimos and Maier), with the columns that its later versions added.
create table Person (id integer, name varchar, email varchar, card varchar, city varchar, state varchar, joined tstamp, extra varchar)
    time joined lateness 4 seconds;
create table Auction (id integer, item varchar, description varchar, opening integer, reserve integer, opened tstamp, expires tstamp,
    seller integer, category integer, extra varchar) time opened lateness 4 seconds;
create table Bid (auction integer, bidder integer, price integer, channel varchar, url varchar, placed tstamp, extra varchar)
    time placed lateness 4 seconds;
create persistent table Side (id integer primary key, label varchar);
