for query in recent-bytes.cql lengths.cql weekly-bytes.cql; do
    hwcache run setup.cql connections.gapl $query ../office.pcap.gz
    echo
done
