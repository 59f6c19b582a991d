# Runs the init script and its settings in a root that has only BusyBox and hwcache:
# no users, zone files or certificates.
# shellcheck shell=bash disable=SC2154 # the test sets $scratch and $binary
[[ $$ == 1 ]] # or else these mounts would be the real machine's

root=$scratch
mount -t proc proc /proc
mount -t tmpfs tmpfs "$root"
mkdir -p "$root"/{bin,dev,proc,tmp/run}
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
ln -s tmp "$root/var"
inside() { env -i "$(command -v chroot)" "$root" /bin/env PATH=/bin:/usr/bin "$@"; }

# put PROGRAM PATH copies a program, with any shared libraries that it needs.
put() {
  install -D "$1" "$root$2"
  for library in $(ldd "$1" | grep -o '/[^ ]*'); do install -D "$library" "$root$library"; done
}
put "$binary" /usr/bin/hwcache
put "$(command -v busybox)" /bin/busybox
chroot "$root" /bin/busybox --install -s /bin
cp -r openwrt/. "$root"
cp testdata/rc.common "$root/etc"
echo 'GMT0BST,M3.5.0/1,M10.5.0' >"$root/etc/TZ"
ip link set lo up
ip link add br-lan up type bridge
ip address add 192.168.1.1/24 dev br-lan

trap 'cat "$root/var/run/procd.log"' EXIT
start() {
  rm -f "$root/var/run/procd.log"
  inside /etc/init.d/hwcache start
  timeout 60 sh -c "until grep -qsx ready '$root/var/run/procd.log'; do sleep 0.05; done"
}

: Clients find the server, and its days are those of /etc/TZ.
start
inside hwcache allowance set household 5GiB --per day
inside hwcache query "create persistenttable Days (name varchar primary key, begins tstamp)"
inside hwcache query "insert into Days values ('summer', '2026-07-01 00:00:00')"
[[ $(inside TZ=UTC hwcache query --format csv 'select begins from Days') == *2026-06-30T23:00:00* ]]

: Stopping returns only when the server has gone, which here takes two seconds.
server=$(<"$root/var/run/hwcache.pid")
kill -STOP "$server"
(sleep 2 && kill -CONT "$server") &
inside /etc/init.d/hwcache stop
[[ ! -e /proc/$server ]]

: What it saved is outside /tmp, among the files that an upgrade of the firmware keeps.
sed "s|^|$root|" "$root/lib/upgrade/keep.d/hwcache" | xargs -I{} find {} -name hwcache.db | grep .
rm -r "${root:?}"/tmp/*
mkdir "$root/tmp/run"

: It starts with every setting that the file suggests.
sed -i 's/^#\([a-z-]* = \)/\1/' "$root/etc/hwcache/hwcache.toml"
echo 1 >/proc/sys/net/netfilter/nf_conntrack_acct
start
[[ $(inside hwcache allowance list) == *household* ]]
