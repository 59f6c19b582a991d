home_network
export HWCACHE_LEASES=/var/lib/misc/dnsmasq.leases

before() {
  case $1 in
  *'household settings'*) await hwcache device name 192.168.1.20 tablet && await hwcache device group Alice tablet phone ;;
  *'firewall remove'*) stop server ;;
  esac
}
