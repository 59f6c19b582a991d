hwcache run half-open-scan.gapl ../office.pcap.gz
