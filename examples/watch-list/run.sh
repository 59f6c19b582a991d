hwcache run sites.cql watch.gapl ../household.pcapng.gz
