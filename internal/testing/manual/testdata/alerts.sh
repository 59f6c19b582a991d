# Needs: mosquitto mosquitto_passwd mosquitto_sub
home_network
ip address add 192.168.1.5/32 dev lo
save /etc/hwcache/mqtt.password $'open sesame\n'
mosquitto_passwd -b -c /run/passwords router 'open sesame'
save /run/mosquitto.conf $'listener 1883\nuser root\npassword_file /run/passwords\n'
mosquitto -c /run/mosquitto.conf >/dev/null 2>&1 &

at_end() { await mosquitto_sub -u router -P 'open sesame' -t 'hwcache/#' -C 1 -W 5; }
