# Makes a machine for the reader of one page, and defines what the test and the pages' scenes call.
# The test sets $scratch, $checkout and $binary.

[ $$ = 1 ] # or else these mounts would be the real machine's

mount -t proc proc /proc
mount -t sysfs sysfs /sys
cd "$scratch" # which stays in sight, also if it is under /run
mount -t tmpfs tmpfs /run
mkdir -p "$scratch"
mount --bind --no-canonicalize . "$scratch"
for folder in /etc /srv /usr /var; do
  layer=/run/layers$folder
  mkdir -p $layer/upper $layer/work
  mount -t overlay overlay -o lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work $folder
done
rm -rf /var/lib/hwcache /etc/hwcache
ip link set lo up

export HOME=/run/home PATH=/usr/local/bin:$PATH
install "$binary" /usr/local/bin/hwcache
printf '#!/bin/sh\nexec "$@"\n' >/usr/local/bin/sudo
chmod +x /usr/local/bin/sudo
sudo() { "$@"; } # so that a scene's functions are found
mkdir $HOME
cd $HOME
cp -r "$checkout/examples" .
set -o pipefail

# await COMMAND... retries a command until it succeeds, for up to a minute.
await() {
  local deadline=$((SECONDS + 60))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { "$@"; return; }
    sleep 0.05
  done
}

save() { mkdir -p "$(dirname "$1")" && printf %s "$2" >"$1"; }

# A scene redefines before to act when the reader is about to type $1, and at_end to check what came of it all.
before() { :; }
at_end() { :; }

# enter MACHINE COMMAND types a command. Machines differ only in their data folders.
enter() {
  if [ -n "$1" ]; then local -x XDG_STATE_HOME=/run/machines/$1; fi
  case $2 in
  *'hwcache serve'*--help*) eval "$2" ;;
  *'hwcache serve'*--data*) leave_running "$(grep -o -e '--data [^ ]*' <<<"$2" | tr -cd a-z0-9)" '^ready' "$2" ;;
  *'hwcache serve'*) leave_running "server$1" '^ready' "$2" ;;
  *'hwcache demo'*) leave_running demo 'http://' "$2" ;;
  *'hwcache populate'*--interface*) leave_running populator '' "$2" ;;
  *) eval "$2" ;;
  esac
}

declare -A running

# leave_running NAME PATTERN COMMAND is a second terminal: it stops what ran there, and returns
# once the command has printed the pattern.
leave_running() {
  local log=/run/$1.log
  stop "$1" || return
  : >"$log"
  eval "exec env $3" >"$log" 2>&1 &
  running[$1]=$!
  while [ -n "$2" ] && ! grep -q "$2" "$log"; do
    kill -0 "${running[$1]}" 2>/dev/null || { cat "$log"; return 1; }
    sleep 0.02
  done
  grep -v '^time=' "$log" || :
}

# stop NAME requires a clean exit.
stop() {
  local pid=${running[$1]}
  [ -n "$pid" ] || return 0
  unset "running[$1]"
  kill "$pid"
  wait "$pid" || { cat "/run/$1.log"; return 1; }
}

finish() {
  at_end && stop populator || return
  for name in "${!running[@]}"; do stop "$name" || return; done
}

serve() { enter '' "hwcache serve $*"; }

run_gapl() { hwcache run "$1" examples/household.pcapng.gz; }
run_toml() { serve --config "$1"; }

# A page's statements build on each other, so each block is run after all that came before.
run_sql() {
  if [ -n "${running[server]}" ]; then
    hwcache query <"$1"
  else
    { cat "$1" && echo ';'; } >>page.cql && hwcache run page.cql examples/household.pcapng.gz
  fi
}

# home_network makes this machine a router between br-lan, where two devices have leases, and a web server.
home_network() {
  ip link add br-lan type bridge
  ip address add 192.168.1.1/24 dev br-lan
  ip link set br-lan up
  attach tablet 192.168.1.20 192.168.1.1 02:00:00:00:00:01
  attach phone 192.168.1.22 192.168.1.1 02:00:00:00:00:03
  ip link set tablet master br-lan
  ip link set phone master br-lan
  attach wan 203.0.113.2 203.0.113.1 02:00:00:00:01:01
  ip address add 203.0.113.1/24 dev wan
  ip route add default via 203.0.113.2
  echo 1 >/proc/sys/net/ipv4/ip_forward
  save /var/lib/misc/dnsmasq.leases '0 02:00:00:00:00:01 192.168.1.20 android-7f3a *
0 02:00:00:00:00:03 192.168.1.22 phone *
'
}

# attach NAME ADDRESS GATEWAY MAC makes a host, at the far end of an interface of the same name.
attach() {
  ip netns add "$1"
  ip link add "$1" up type veth peer eth0 address "$4" netns "$1"
  ip -n "$1" -batch - <<<"link set eth0 up
address add $2/24 dev eth0
route add default via $3"
}

# web_server serves a film of 1 MB beyond the router.
web_server() {
  mkdir /run/www
  truncate -s 1MB /run/www/film
  ip netns exec wan busybox httpd -f -h /run/www >/dev/null 2>&1 &
  await online tablet
}

online() { ip netns exec "$1" curl -sf --max-time 2 --head http://203.0.113.2/film | grep '200 OK'; } # and not a redirection to its own page
offline() { ! online "$1"; }

# watch_film DEVICE downloads it again and again in the background, for a minute or two.
watch_film() {
  for _ in {1..300}; do
    ip netns exec "$1" curl -s --max-time 1 -o /dev/null http://203.0.113.2/film || :
    sleep 0.2
  done &
}
