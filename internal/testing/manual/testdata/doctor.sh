# Needs: busybox curl
home_network
web_server
serve --interface br-lan --enforce --data /srv/hwcache
export HWCACHE_DATA=/srv/hwcache
online tablet

# A guest is on a LAN that the server has not been told of.
attach guests 192.168.2.20 192.168.2.1 02:00:00:00:00:05
ip address add 192.168.2.1/24 dev guests
watch_film guests
await hwcache device name 192.168.1.20 tablet
