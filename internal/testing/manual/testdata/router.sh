# Needs: busybox curl
scenes=$checkout/internal/testing/manual/testdata
home_network
web_server
. "$scenes/package.sh"

# The router is where it is now between 23:00 and midnight. The names of these zones have the opposite sign.
unset TZ
ln -sf "/usr/share/zoneinfo/Etc/GMT$(printf %+d $((($(date -u +%-H) + 13) % 24 - 12)))" /etc/localtime

if [ -n "$debian_kernel" ]; then
  ip netns exec wan ethtool -K eth0 tso off
  ethtool -K wan gro on
  nft 'table inet fw4 {
    flowtable ft { hook ingress priority 0; devices = { tablet, phone, wan }; counter; }
    chain forward { type filter hook forward priority filter; meta l4proto { tcp, udp } flow add @ft; }
    chain srcnat { type nat hook postrouting priority srcnat; oifname wan masquerade; }
  }'
  . "$scenes/systemd.sh"
else
  # systemd needs cgroups of its own, which only the guest has to spare.
  save /usr/local/bin/systemctl '#!/bin/sh
[ "$*" != "restart hwcache.service" ] || hwcache serve --config /etc/hwcache/hwcache.toml >/run/service.log 2>&1 &'
  chmod +x /usr/local/bin/systemctl
fi

typed=0
before() {
  typed=$((typed + 1))
  case $1 in
  *'hwcache setup'*) mkdir -p /run/systemd/system ;;
  *'device list'*) watch_film tablet ;;
  *'schedule set'*) ((typed <= 5)) && await online tablet ;;
  *'set phone'*) await offline tablet && await online phone ;;
  esac
}

at_end() {
  offline tablet && ip netns exec phone curl -sfL --cacert /var/lib/hwcache/tls.crt http://192.168.1.1:8987 | grep hwcache >/dev/null
}
