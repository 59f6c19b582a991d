# The reader has a release, which is made here of this machine's binary, and a stand-in for OpenWrt's procd.
[ -L /lib ] # so that the archive's lib/ goes into the sandbox's /usr

cp "$binary" hwcache-linux-arm64
tar -czf hwcache-openwrt.tar.gz -C "$checkout/packaging/openwrt" etc/hwcache etc/init.d/hwcache lib/upgrade
cp "$checkout/packaging/testdata/rc.common" /etc
ip link add br-lan up type bridge

# A script stands for the binary, which would take long to compress.
save forwarder '#!/bin/sh
exec /usr/local/bin/hwcache "$@"'
GO=true HWCACHE=hwcache "$checkout/packaging/deb" "$(dpkg --print-architecture)" forwarder /dev/null .
rm -f /var/lib/man-db/auto-update

before() {
  case $1 in
  'cp hwcache-linux-'*) systemctl is-enabled hwcache && dpkg --purge hwcache ;;
  esac
}

at_end() {
  await hwcache device list && [ -S /srv/hwcache/hwcache.sock ] && /etc/init.d/hwcache stop
}
