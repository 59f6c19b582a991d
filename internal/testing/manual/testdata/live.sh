# Needs: setcap sysctl tcpdump
home_network
ip address add 192.168.1.2/24 dev br-lan
echo '192.168.1.2 nas' >>/etc/hosts
ip link add en0 up type veth peer en1
ip link set en1 up

# Capture ends by itself, after a packet.
tcpdump() {
  ip address add 10.9.0.1/24 dev en0
  for _ in {1..100}; do echo >/dev/udp/10.9.0.2/9; sleep 0.2; done 2>/dev/null >&2 &
  command tcpdump -c 1 "$@"
}

capturing() { (($(wc -l </proc/net/packet) > 1)); }

before() {
  case $1 in
  *'--listen'*) stop server ;;
  *'--token-file'*) cp /run/machines/nas/hwcache/admin.token . ;;
  *tcpdump*) await capturing && stop populator && serve ;;
  esac
}
