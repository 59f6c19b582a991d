serve --household

# An empty database of nlbwmon's for March 2026, and one of vnStat's.
mkdir -p /var/lib/nlbwmon
{ printf 'nlbm\0\0\0\0\x01\x35\x25\xcd\0\0\0\0\x01' && head -c 23 /dev/zero; } | gzip >/var/lib/nlbwmon/20260301.db.gz
rm -rf /var/lib/vnstat
vnstatd --initdb >/dev/null
vnstat --add -i lo >/dev/null
