# Needs: mosquitto mosquitto_pub mosquitto_sub
save /run/mosquitto.conf $'listener 1883\nuser root\nallow_anonymous true\n'
mosquitto -c /run/mosquitto.conf >/dev/null 2>&1 &
await mosquitto_pub -t ready -n
