# Needs: curl python3
home_network
web_server

before() {
  case $1 in
  *'device name'*) watch_film tablet && await listed 192.168.1.20 && await listed phone ;;
  *'set tablet 2GB'*) await offline tablet && online phone ;;
  *'firewall remove'*)
    await online tablet &&
      ip netns exec phone curl -sf http://192.168.1.1:8987 | grep -q hwcache &&
      hwcache device deny phone && await offline phone &&
      stop server && offline phone
    ;;
  esac
}

listed() { hwcache device list | grep "$1"; }

at_end() { online phone; }
