mkdir trades
cd trades

# The checkout stands in for the published module.
go() {
  if [ "$1" = get ]; then
    command go mod edit -replace "github.com/hwcache/hwcache=$checkout"
    cp "$checkout/go.sum" .
  fi
  command go "$@"
}
