# The same measurements, cut short.
hwcache() { command hwcache "$@" --duration 1ms; }
make() { command make -C "$checkout" --dry-run "$@"; }
