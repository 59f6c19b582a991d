# sysupgrade reads this file, and calls these functions as it lists the files to keep.
# shellcheck shell=dash disable=SC2154 # sysupgrade sets the variables

# A running server's files are not whole, and lack its latest counts. A mere backup of the settings stops nothing.
hwcache_stop_before_flashing() {
	[ -n "$CONF_BACKUP" ] || [ "$CONF_BACKUP_LIST" = 1 ] || /etc/init.d/hwcache stop
	return 0
}

# New firmware lacks the package, so without its own files the next upgrade would drop the data.
# Firmware that has hwcache built in brings newer ones, which these must not hide.
hwcache_keep_the_service() {
	local list="$1" file
	[ -e /rom/etc/init.d/hwcache ] && return 0
	for file in /lib/upgrade/hwcache.sh /lib/upgrade/keep.d/hwcache /etc/init.d/hwcache /etc/rc.d/[SK]??hwcache; do
		[ -e "$file" ] && ! grep -qxF "$file" "$list" && echo "$file" >>"$list"
	done
	return 0
}

sysupgrade_init_conffiles="hwcache_stop_before_flashing $sysupgrade_init_conffiles hwcache_keep_the_service"
