# Needs: make
cp "$checkout/Makefile" .
mkdir bin
ln -s /usr/local/bin/hwcache bin/hwcache

# The binary is built already, and this is make test.
make() { if [ "$1" = run ]; then command make --old-file=build run; else command make -C "$checkout" --dry-run "$@"; fi; }
