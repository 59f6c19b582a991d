home_network

before() {
  case $1 in
  *'device erase'*) await hwcache device group Alice 02:00:00:00:00:01 ;;
  esac
}
