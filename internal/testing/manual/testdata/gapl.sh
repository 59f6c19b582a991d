gunzip <examples/household.pcapng.gz >capture.pcap
save big.gapl 'subscribe f to Flows;
behavior { if (f.bytes > 1500) send(f); }
'
