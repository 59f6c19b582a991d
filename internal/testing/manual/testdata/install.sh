# The tests of packaging/ cover OpenWrt.
. "$checkout/internal/testing/manual/testdata/package.sh"

at_end() { systemctl is-enabled hwcache; }
