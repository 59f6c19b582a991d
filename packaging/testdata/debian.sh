# Installs, upgrades, removes and purges the package, in a throwaway copy of this machine's root.
# shellcheck shell=bash disable=SC2154 # the test sets $scratch and $binary
[[ $$ == 1 ]] # or else these mounts would be the real machine's

root=$scratch/root
mount -t proc proc /proc
mount -t tmpfs tmpfs "$scratch"
mkdir "$root" "$scratch"/{upper,work}
mount -t overlay overlay -o "lowerdir=/,upperdir=$scratch/upper,workdir=$scratch/work" "$root"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/run"
mount -t tmpfs tmpfs "$root/tmp"
mkdir -p "$root/run/systemd/system"
inside() { chroot "$root" "$@"; }
rm -f "$root/usr/sbin/policy-rc.d" # a container's, which forbids starting services
rm -f "$root/var/lib/man-db/auto-update" # which would index every manual page

# The binary and systemctl are stand-ins that note what they are asked to do.
cat >"$scratch/hwcache" <<'END'
#!/bin/sh
echo "hwcache $*" >>/run/calls
END
install /dev/stdin "$root/usr/local/sbin/systemctl" <<'END'
#!/bin/sh
case $* in
  *restart* | *stop*) echo "systemctl $*" | sed 's/ --[a-z]*//g' >>/run/calls ;;
  *is-active*) exit 3 ;;
  *daemon-reload*) ;;
  *) SYSTEMD_OFFLINE=1 exec /bin/systemctl "$@" ;;
esac
END
export PATH=/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin
called() {
  touch "$root/run/calls"
  [[ $(<"$root/run/calls") == "$1" ]]
  rm "$root/run/calls"
}
inside dpkg --purge hwcache # in case this machine has it
rm -rf "$root/run/calls" "$root"/{etc,var/lib}/hwcache

# package GO_VERSION DEBIAN_VERSION makes /run/hwcache.deb.
package() {
  install /dev/stdin "$scratch/go" <<<"echo mod example.org/hwcache $1"
  GO=$scratch/go HWCACHE=$binary ./deb all "$scratch/hwcache" /dev/null "$root/run"
  mv "$root/run/hwcache_$2_all.deb" "$root/run/hwcache.deb"
}
upgrade() {
  package "$@"
  inside dpkg --install --refuse-downgrade /run/hwcache.deb
  [[ $(inside dpkg-query --show hwcache) == hwcache$'\t'"$2" ]]
}

: The first installation makes the user and starts the service.
upgrade v0.0.0-20260102030405-0123456789ab 0.0.0~20260102030405.0123456789ab
called 'systemctl restart hwcache.service'
inside id hwcache
[[ $(inside systemctl is-enabled hwcache.service) == enabled ]]
[[ -z $(inside dpkg --verify hwcache) ]]
[[ -z $(inside sh -c 'systemd-analyze verify --man=no hwcache.service 2>&1 || echo failed') ]]
inside systemd-analyze security --offline=yes --threshold=25 hwcache.service >/dev/null
inside bash -c '. /usr/share/bash-completion/completions/hwcache && complete -p hwcache'

: An upgrade restarts it, and keeps the settings and the blocks.
mkdir "$root/var/lib/hwcache"
echo precious >"$root/var/lib/hwcache/hwcache.db"
echo 'enforce = true' >>"$root/etc/hwcache/hwcache.toml"
upgrade v1.0.0-rc.1 1.0.0~rc.1
called 'systemctl restart hwcache.service'
grep -x 'enforce = true' "$root/etc/hwcache/hwcache.toml"

: An upgrade leaves a disabled service alone.
inside systemctl disable hwcache.service
upgrade v1.0.0 1.0.0
called ''
[[ $(inside systemctl is-enabled hwcache.service) == disabled ]]

: Removal stops it before it lifts the blocks.
inside dpkg --remove hwcache
called $'systemctl stop hwcache.service\nhwcache firewall remove'
[[ ! -e $root/usr/bin/hwcache && -e $root/etc/hwcache/hwcache.toml ]]

: A purge keeps the data, and says so.
[[ $(inside dpkg --purge hwcache) == *'still in /var/lib/hwcache'* ]]
[[ ! -e $root/etc/hwcache && $(<"$root/var/lib/hwcache/hwcache.db") == precious ]]
