mkdir trades
cd trades

# The checkout stands in for the published module. In a workspace, its packages need not be compiled again.
go() {
  if [ "$1" = get ]; then
    command go work init . "$checkout"
    command go list "$2" >/dev/null
  else
    command go "$@"
  fi
}
