hwcache run query.cql ../office.pcap.gz
