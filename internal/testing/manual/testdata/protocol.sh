# Needs: /usr/bin/python3
serve

# Debian's msgpack is for Debian's Python.
python3() { /usr/bin/python3 "$@"; }
