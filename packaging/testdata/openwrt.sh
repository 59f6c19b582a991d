# Takes the package through its life in a root that has only BusyBox and the stand-ins of
# testdata/openwrt: no users, zone files or certificates.
# shellcheck shell=bash disable=SC2154 # the test sets $scratch and $binary
[[ $$ == 1 ]] # or else these mounts would be the real machine's

root=$scratch/root
mount -t proc proc /proc
mount -t tmpfs tmpfs "$scratch"
mkdir -p "$root"/{dev,proc,opt}
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
inside() { env -i "$(command -v chroot)" "$root" /bin/env PATH=/sbin:/bin:/usr/bin "$@"; }
trap 'cat "$root/var/run/procd.log"' EXIT

# put PROGRAM PATH copies a program, with any shared libraries that it needs.
put() {
  install -D "$1" "$root$2"
  for library in $(ldd "$1" | grep -o '/[^ ]*'); do install -D "$library" "$root$library"; done
}

# flash replaces all but /opt, which stands for the user's own computer, with new firmware.
flash() {
  rm -rf "${root:?}"/{bin,etc,lib,sbin,srv,tmp,usr,var,www}
  mkdir -p "$root"/{etc/config,tmp/run,tmp/lock}
  ln -s tmp "$root/var"
  put "$binary" /opt/hwcache
  put "$(command -v busybox)" /bin/busybox
  chroot "$root" /bin/busybox --install -s /bin
  cp -r testdata/openwrt/. "$root"
  echo "DISTRIB_ARCH='aarch64_cortex-a53'" >"$root/etc/openwrt_release"
  echo "option leasefile '/tmp/dhcp.leases'" >"$root/etc/config/dhcp"
  set_zone GMT0BST,M3.5.0/1,M10.5.0
  echo GMT0BST,M3.5.0/1,M10.5.0 >"$root/etc/TZ"
}
set_zone() { echo "option timezone '$1'" >"$root/etc/config/system"; }

upgrade_firmware() {
  inside sysupgrade
  [[ ! -e $root/var/run/hwcache.pid ]]
  mv "$root/tmp/sysupgrade.tgz" "$root/opt"
  flash
  inside tar -xzf /opt/sysupgrade.tgz -C /
}

await() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline))
    sleep 0.05
  done
}
fails() { if "$@" 2>&1; then return 1; fi; }
await_server() { await inside hwcache allowance list; }
server() { cat "$root/var/run/hwcache.pid"; }
blocks() { nft list table inet hwcache | grep 02:00:00:00:00:01; }

# A script stands for the binary, which would take long to compress.
printf '#!/bin/sh\nexec /opt/hwcache "$@"\n' >"$scratch/forwarder"
for processor in arm64 mipsle; do GO=true ./ipk "$processor" "$scratch/forwarder" /dev/null "$root/opt"; done
package=/opt/hwcache_0~devel_arm64.ipk
flash
ip link set lo up
ip link add br-lan up type bridge
ip address add 192.168.1.1/24 dev br-lan

: The package for another processor is refused.
[[ $(fails inside opkg install /opt/hwcache_0~devel_mipsle.ipk) == *'the router is aarch64_cortex-a53'* ]]
[[ ! -e $root/usr/bin/hwcache ]]

: The right one starts the server, and setup opens its dashboard to the LAN.
inside opkg install "$package"
await_server
said=$(inside hwcache setup --no-browsing --cap 500GB --reset-day 15)
[[ $said == *'br-lan (192.168.1.1/24)'*/tmp/dhcp.leases*'Open https://192.168.1.1:8987 '* ]]
[[ $(<"$root/var/run/procd.log") == *"SHA-256 ${said##*$'\n'}"* ]]
curl -sf --noproxy '*' --cacert "$root/srv/hwcache/tls.crt" https://192.168.1.1:8987 >/dev/null
[[ $(inside hwcache allowance list --format csv) == *,500000000000,0,month,warn,* ]]
inside hwcache allowance set 02:00:00:00:00:01 0
await blocks

: Running it again changes nothing.
settings=$(<"$root/etc/hwcache/hwcache.toml")
unchanged() { [[ $(inside hwcache setup) == "$said" && $(<"$root/etc/hwcache/hwcache.toml") == "$settings" ]]; }
[[ $said == *'not recorded'*'500 GB'*'day 15'* ]]
unchanged

: The server has the time zone of the router, and follows a change before /etc/TZ does.
inside hwcache query "create persistenttable Days (name varchar primary key, begins tstamp)"
midnight() {
  inside hwcache query "insert into Days values ('summer', '2026-07-01 00:00:00') on duplicate key update"
  [[ $(inside TZ=UTC hwcache query --format csv 'select begins from Days') == *"$1"* ]]
}
midnight 2026-06-30T23:00:00
set_zone JST-9
inside /etc/init.d/hwcache reload
await_server
midnight 2026-06-30T15:00:00

: A backup of the settings does not stop the server.
before=$(server)
inside sysupgrade -b /tmp/backup.tgz
[[ $(server) == "$before" ]]

: Stopping waits for a slow server, but for less time than procd gives the script at shutdown.
kill -STOP "$before"
(sleep 2 && kill -CONT "$before") &
inside /etc/init.d/hwcache stop
[[ ! -e /proc/$before ]]
echo $$ >"$root/var/run/hwcache.pid" # a process that will not go
# shellcheck disable=SC2016 # for the shell inside
seconds_waited() { inside sh -c 'sleep() { echo "$1"; }; . /etc/init.d/hwcache; service_stopped' | wc -l; }
(($(seconds_waited) > 10 && $(seconds_waited) < 15))
rm "$root/var/run/hwcache.pid"
(($(seconds_waited) == 0))
inside /etc/init.d/hwcache start
await_server

: Two upgrades of the firmware keep the service, the settings and the data, and the package carries on.
upgrade_firmware
upgrade_firmware
[[ $(fails inside /etc/rc.d/S95hwcache boot) == *'install hwcache again'* ]]
inside opkg install "$package"
await_server
unchanged

: So does a new version of the package, and blocks hold meanwhile.
inside opkg install "$package"
blocks
await_server

: With its data on a disk that is not mounted, the server waits and does not start afresh.
inside /etc/init.d/hwcache stop
sed -i 's|^data = .*|data = "/mnt/usb/hwcache"|' "$root/etc/hwcache/hwcache.toml"
mkdir -p "$root/mnt/usb"
[[ $(fails inside /etc/init.d/hwcache start) == *'mount its disk'* ]]
mv "$root/srv/hwcache" "$root/mnt/usb"
inside /etc/init.d/hwcache reload
await_server
[[ $(inside hwcache allowance list) == *'500 GB'* ]]

: Removal lifts the blocks, and keeps the data.
inside opkg remove hwcache
fails blocks
[[ ! -e $root/usr/bin/hwcache && -e $root/mnt/usb/hwcache/hwcache.db ]]
