# Boots a real systemd, with only its journal, and has the reader type on that machine. It shares
# the network and the files of this shell. The functions at the end check the installed service.
[ "$KERNEL_GUEST" = true ] # systemd takes charge of the cgroups

cp /lib/systemd/system/systemd-journald.{service,socket} /run
mount -t tmpfs -o mode=755 tmpfs /lib/systemd/system
mount -t tmpfs -o mode=755 tmpfs /etc/systemd/system
mv /run/systemd-journald.* /lib/systemd/system
for target in sysinit basic multi-user; do
  save /lib/systemd/system/$target.target $'[Unit]\nWants=systemd-journald.service\nAfter=systemd-journald.service\n'
done
mount -t tmpfs tmpfs /lib/systemd/system-generators
mount -t tmpfs tmpfs /tmp
mount -t cgroup2 cgroup2 /sys/fs/cgroup

env -i container=other unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=multi-user.target >/run/systemd.log 2>&1 &
await pgrep -P $!
systemd=$(pgrep -P $!)
booted() { nsenter --target "$systemd" --pid --mount --wd="$PWD" "$@"; }
enter() { booted bash -c "$2"; }
await booted systemctl is-active multi-user.target

property() { booted systemctl show --value --property "$1" hwcache; }
has_property() { [ "$(property "$1")" = "$2" ]; }
journal() { booted journalctl --sync && booted journalctl --unit hwcache --output cat; }
logged() { journal | grep -F -- "$1" >/dev/null; }

# checked FUNCTION shows the end of the log if the function fails.
checked() { "$1" || { journal | grep -v '^\s' | tail -30 && false; }; }

# reconfigure SETTING adds to the unit, for the next start.
reconfigure() {
  save /run/systemd/system/hwcache.service.d/test.conf "[Service]
RestartSec=0
$1
" && booted systemctl daemon-reload
}

runs_after() { has_property ActiveState active && ! has_property MainPID "$1"; }

# comes_back_after SIGNAL requires a new server, and the bedtime to hold throughout.
comes_back_after() {
  local pid
  pid=$(property MainPID)
  booted kill -s "$1" "$pid" && offline tablet && await runs_after "$pid" && offline tablet
}

# Only the accumulator loads a program into the kernel, and the server says when it cannot.
the_kernel_sums_the_flows() {
  # ls fails if one of the server's files is closed meanwhile.
  booted sh -c "ls -l /proc/$(property MainPID)/fd | grep bpf-prog" && ! logged 'every packet is copied'
}

# Go ends in the same way on SIGSEGV as on a panic.
a_crash_is_restarted() { reconfigure '' && comes_back_after SEGV && logged 'SIGSEGV: segmentation violation'; }

a_hang_up_is_an_orderly_restart() { comes_back_after HUP && logged 'reason="hangup'; }

the_watchdog_restarts_only_a_stuck_server() {
  local pid
  reconfigure $'WatchdogSec=8\nTimeoutAbortSec=1' && booted systemctl restart hwcache || return
  pid=$(property MainPID)
  await has_fed_the_watchdog_for 9 && has_property MainPID "$pid" &&
    comes_back_after STOP && logged 'Watchdog timeout'
}
has_fed_the_watchdog_for() { (($(property WatchdogTimestampMonotonic) - $(property ActiveEnterTimestampMonotonic) > $1 * 1000000)); }

a_mistake_in_the_settings_is_not_retried() {
  echo 'enforse = true' >>/etc/hwcache/hwcache.toml
  ! booted systemctl restart hwcache && has_property ActiveState failed && has_property ExecMainStatus 2 && logged 'no setting "enforse"'
}

removal_lifts_the_blocks() { offline tablet && booted dpkg --remove hwcache && await online tablet; }
