# Makes the Debian package in the reader's folder.

export TMPDIR=/run # the guest's /tmp is read-only

# A script stands for the binary, which would take long to compress.
save forwarder '#!/bin/sh
exec /usr/local/bin/hwcache "$@"'
GO=true HWCACHE=hwcache "$checkout/packaging/deb" "$(dpkg --print-architecture)" forwarder /dev/null .

# apt and dpkg would take long to read of every package, so they know only of the one that hwcache needs.
mount -t tmpfs tmpfs /var/lib/apt
mount -t tmpfs tmpfs /var/lib/dpkg
mkdir /var/lib/dpkg/{info,updates}
save /var/lib/dpkg/info/systemd.list $'/.\n'
save /var/lib/dpkg/status 'Package: systemd
Status: install ok installed
Architecture: all
Version: 1
Maintainer: none
Description: the one that is installed
'
rm -f /usr/sbin/policy-rc.d # a container's, which forbids starting services
