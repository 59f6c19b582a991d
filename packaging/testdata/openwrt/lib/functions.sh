# A stand-in for the two functions of OpenWrt's that packages' scripts call.
# shellcheck shell=dash disable=SC1090

default_postinst() {
	(. "$1-pkg") && /etc/init.d/hwcache enable && /etc/init.d/hwcache start
}

default_prerm() {
	(. "$1-pkg") && { [ "$PKG_UPGRADE" = 1 ] || /etc/init.d/hwcache disable; } && /etc/init.d/hwcache stop
}
