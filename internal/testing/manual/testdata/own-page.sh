# Alice has no allowance left, and asks for more.
serve --household
hwcache query "insert into Leases values ('02:00:00:00:00:01', '192.168.1.20', 'tablet', 'add'), ('02:00:00:00:00:03', '192.168.1.22', 'phone', 'add')"
await hwcache device group Alice tablet phone
hwcache allowance set Alice 0

# asks MAC stands for a visit from that device, whose form the portal's own tests fill in.
asks() { hwcache query "insert into RequestsForMore values ('$1', '$1', 'homework', now(), 'waiting', '')"; }

before() {
  case $1 in
  *'request list'*) asks 02:00:00:00:00:01 ;;
  *'request decline'*) asks 02:00:00:00:00:03 ;;
  esac
}
