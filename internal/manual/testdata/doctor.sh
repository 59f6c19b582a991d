# Needs: curl python3
home_network
web_server
serve --interface br-lan --enforce --data /srv/hwcache
export HWCACHE_DATA=/srv/hwcache
online tablet

# What the router fetches itself escapes the capture, as offloaded traffic does.
ip netns attach router 1
watch_film router
await hwcache device name 192.168.1.20 tablet
