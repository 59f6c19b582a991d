-- A site stands for its subdomains too. A row with a path matches only plain HTTP:
-- of an encrypted connection, nothing but the name can be seen.
create persistenttable WatchList (reason varchar primary key, site varchar, path varchar);

insert into WatchList values
    ('gambling', 'casino.example.net', ''),
    ('risky download', 'arcade.example.com', '[.](exe|apk)$');
