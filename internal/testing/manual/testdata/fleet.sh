# Needs: nats-server
echo '127.0.0.1 broker' >>/etc/hosts
nats-server -js -sd /run/nats >/dev/null 2>&1 &
cp examples/fleet/{traffic.cql,usage.gapl} .

before() {
  case $1 in
  *'--import Flows'*) await reaches_broker router ;;
  *HWCACHE_PARTITIONS=*) stop serverrouter && stop serveroffice && fresh_broker ;;
  *'--server office'*) await hwcache query --server office 'select * from PerPort' ;;
  esac
}

reaches_broker() { enter "$1" "hwcache query 'select link from Fleet where up'" | grep Flows >/dev/null; }

# The second fleet has another layout than the first.
broker=$!
fresh_broker() {
  kill $broker
  wait $broker
  nats-server -js -sd /run/nats2 >/dev/null 2>&1 &
}

run_sql() { hwcache query --server office <"$1"; }
