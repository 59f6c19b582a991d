package notify

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// A mosquitto is a real broker that wants TLS and a password.
type mosquitto struct {
	*home
	files, port string
	trust       *tls.Config
	stop        func()
}

func newMosquitto(t *testing.T, config ...string) *mosquitto {
	testenv.Program(t, "mosquitto")
	m := &mosquitto{home: newHome(t), files: t.TempDir()}
	write := func(name string, content []byte) { m.check(os.WriteFile(filepath.Join(m.files, name), content, 0o600)) }

	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	m.port = testenv.FreePort(t)
	m.trust = lender.Client().Transport.(*http.Transport).TLSClientConfig
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	m.check(err)
	write("key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	write("cert", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
	m.check(exec.Command(testenv.Program(t, "mosquitto_passwd"), "-c", "-b", filepath.Join(m.files, "passwords"), "router", "hunter2").Run())
	me, err := user.Current()
	m.check(err)
	write("conf", fmt.Appendf(nil, "user %s\nlistener %s 127.0.0.1\ncertfile cert\nkeyfile key\npassword_file passwords\n%s\n",
		me.Username, m.port, strings.Join(config, "\n")))
	m.start()
	return m
}

// run starts a program until the test ends, and returns its output and a way to stop it sooner.
func (m *mosquitto) run(program string, args ...string) (*logBuffer, func()) {
	command, output := exec.Command(testenv.Program(m, program), args...), new(logBuffer)
	command.Dir, command.Stdout, command.Stderr = m.files, output, output
	m.check(command.Start())
	stop := func() { _, _ = command.Process.Kill(), command.Wait() }
	m.Cleanup(stop)
	return output, stop
}

func (m *mosquitto) start() {
	var output *logBuffer
	output, m.stop = m.run("mosquitto", "-c", "conf")
	m.await("mosquitto start", func() bool { return strings.Contains(output.String(), "running") })
}

func (m *mosquitto) destination(password string) Destination {
	to, err := MQTT(MQTTOptions{
		URL: "mqtts://router@127.0.0.1:" + m.port, Password: password, TLS: m.trust, Topic: "home/router", Discovery: "homeassistant", Version: "1.0",
	})
	m.check(err)
	return to
}

func (m *mosquitto) connect(password string, automata ...string) {
	m.notify(m.destination(password), automata...)
}

// A watcher is mosquitto_sub, on every topic.
type watcher struct {
	*home
	output *logBuffer
}

// watch returns once the watcher has seen the notifier's status, and so has subscribed.
func (m *mosquitto) watch() watcher {
	output, _ := m.run("mosquitto_sub", "-h", "127.0.0.1", "-p", m.port, "--cafile", "cert", "--insecure", "-u", "router", "-P", "hunter2",
		"-t", "#", "-F", "%t %p")
	w := watcher{m.home, output}
	w.latest("home/router/status", "line")
	return w
}

func (w watcher) payloads(topic string) (payloads []string) {
	for line := range strings.Lines(w.output.String()) {
		if payload, ok := strings.CutPrefix(line, topic+" "); ok && strings.HasSuffix(payload, "\n") {
			payloads = append(payloads, strings.TrimSpace(payload))
		}
	}
	return payloads
}

// latest waits until the last payload on a topic holds some text, or with none is empty.
func (w watcher) latest(topic, text string) (payload string) {
	w.Helper()
	defer func() {
		if w.Failed() {
			w.Log(w.output)
		}
	}()
	w.await(text+" on "+topic, func() bool {
		all := w.payloads(topic)
		if len(all) == 0 {
			return false
		}
		payload = all[len(all)-1]
		return strings.Contains(payload, text) && (text != "" || payload == "")
	})
	return payload
}

func TestAlertsAndAvailabilityThroughMosquitto(t *testing.T) {
	m := newMosquitto(t)
	m.save("a/b+#", echo)
	m.connect("hunter2", "a/b+#")
	w := m.watch()
	m.join(10, "first")
	m.say("hello")
	w.latest("home/router/alerts", `"name":"first"`)
	w.latest("home/router/sends/a%2Fb%2B%23", `"values":["hello"]`)
	m.stopNotifier()
	w.latest("home/router/status", "offline")

	m.connect("hunter2wrong")
	m.join(11, "second")
	m.awaitLog("the broker refused the user or the password")
	m.reboot()
	m.connect("hunter2")
	w.latest("home/router/status", "online")
	w.latest("home/router/alerts", `"name":"second"`)
	if alerts := w.payloads("home/router/alerts"); len(alerts) != 2 || strings.Contains(m.log.String(), "hunter2") {
		t.Errorf("alerts %q, and the log:\n%s", alerts, &m.log)
	}
}

func TestABrokerThatRestartsWithNothing(t *testing.T) {
	m := newMosquitto(t)
	m.connect("hunter2")
	m.await("the first states go", func() bool { return m.pauses.has(statePause) })
	m.stop()
	m.join(10, "unheard")
	m.awaitLog("cannot deliver")
	m.start()
	m.pass(statePause)
	w := m.watch()
	w.latest("homeassistant/device/home_router/household/config", "Household")
	m.pass(time.Second)
	w.latest("home/router/alerts", "unheard")
}

func TestHomeAssistantFindsEachDevice(t *testing.T) {
	const name = `{{ 1 }}/#+"`
	m := newMosquitto(t)
	m.join(10, name)
	m.join(11, "free")
	m.exec("update Devices set person = 'Child' where macaddr = '02:00:00:00:00:10'")
	m.exec("insert into MembersRefresh values ('refresh')")
	m.exec("insert into Devices (macaddr) values ('+/#')")
	m.exec("insert into Allowances values ('person:child', 1000, 'day'), ('192.168.1.10', 9000, 'day')")
	m.exec("insert into Flows values (6, '203.0.113.1', 443, '192.168.1.10', 1, 1, 2000), (6, '192.168.1.11', 1, '203.0.113.1', 443, 1, 500)")
	m.tick(2)
	m.exec("insert into HouseholdRequests values ('save')")
	m.connect("hunter2")
	w := m.watch()

	state := w.latest("home/router/devices/020000000010", "who")
	m.equal(state, `{"who":"02:00:00:00:00:10","name":"{{ 1 }}/#+\"","person":"Child","down":200,"up":0,"today":2000,"month":2000,`+
		`"allowed":1000,"used":2000,"left":0,"blocked":true,"throttled":false,"kind":"device","time_left":null,"denied":false,`+
		`"status":"Blocked until Wed 11 Mar 00:00: Child's allowance for the day is used up."}`)
	w.latest("home/router/devices/020000000011", `"down":0,"up":50,"today":500,"month":500,"allowed":null,"used":null,"left":null,"blocked":false`)
	w.latest("home/router/devices/household", `"down":200,"up":50,"today":2500`)
	w.latest("home/router/devices/person_6368696c64", `"name":"Child","person":"","down":200,"up":0,"today":2000,"month":2000,"allowed":1000`)
	w.latest("home/router/devices/x2b2f23", `"who":"+/#"`)

	const config = "homeassistant/device/home_router/020000000010/config"
	var found map[string]json.RawMessage
	var components map[string]map[string]any
	m.check(json.Unmarshal([]byte(w.latest(config, "device")), &found))
	m.check(json.Unmarshal(found["components"], &components))
	m.equal(fmt.Sprintf("%s %s %s %s", found["device"], found["origin"], found["state_topic"], found["availability_topic"]),
		`{"name":"{{ 1 }}/#+\"","identifiers":["home_router_020000000010"]} `+
			`{"name":"hwcache","sw_version":"1.0"} "home/router/devices/020000000010" "home/router/status"`)
	var keys []string
	for key, c := range components {
		if len(c) == 1 { // a control, which is there to be removed
			continue
		}
		keys = append(keys, fmt.Sprint(key, ":", c["platform"]))
		if c["unique_id"] != "home_router_020000000010_"+key ||
			!strings.Contains(fmt.Sprint(c["value_template"]), "value_json."+key+" ") || !strings.Contains(state, `"`+key+`":`) {
			t.Errorf("%s is %v", key, c)
		}
	}
	slices.Sort(keys)
	m.equal(strings.Join(keys, " "),
		"allowed:sensor blocked:binary_sensor down:sensor left:sensor month:sensor status:sensor throttled:binary_sensor time_left:sensor today:sensor up:sensor")

	m.exec("update Allowances set extra = 5000 where ipaddr = 'person:child'")
	m.exec("delete from Devices where macaddr = '+/#'")
	m.tick(1)
	m.pass(statePause)
	w.latest("home/router/devices/020000000010", `"allowed":6000,"used":2000,"left":4000,"blocked":false`)
	w.latest("homeassistant/device/home_router/x2b2f23/config", "")
	if n := len(w.payloads(config)); n != 1 {
		t.Errorf("a discovery that had not changed was published %d times", n)
	}

	m.stopNotifier()
	m.exec("delete from Devices where macaddr = '02:00:00:00:00:10'")
	m.connect("hunter2")
	m.await("the forgotten device's removal", func() bool {
		m.pauses.end(statePause)
		return slices.Contains(w.payloads(config), "")
	})
	w.latest("home/router/devices/020000000010", "")
}

func TestAForgottenDevicesStateIsClearedWithNoDiscovery(t *testing.T) {
	const state = "home/router/devices/020000000010"
	m := newMosquitto(t)
	connect := func() {
		to := m.destination("hunter2").(*broker)
		to.options.Discovery = ""
		m.notify(to)
	}
	m.join(10, "tablet")
	connect()
	w := m.watch()
	w.latest(state, "tablet")
	m.stopNotifier()
	m.exec("delete from Devices")
	connect()
	m.await("the state's removal", func() bool {
		m.pauses.end(statePause)
		return slices.Contains(w.payloads(state), "")
	})
}

func TestAChangeIsPublishedWithoutWaitingForTheNextRates(t *testing.T) {
	const state = "home/router/devices/020000000010"
	m := newMosquitto(t)
	m.join(10, "tablet")
	m.connect("hunter2")
	w := m.watch()
	w.latest(state, `"blocked":false`)
	for _, step := range [][2]string{
		{"update Devices set name = 'slate'", `"name":"slate"`},
		{"update Devices set status = 'deny'", `"blocked":true`},
		{"update Devices set status = 'permit'", `"blocked":false`},
	} {
		m.exec(step[0])
		m.tick(2)
		m.await(step[1], func() bool {
			m.pauses.end(changePause)
			all := w.payloads(state)
			return strings.Contains(all[len(all)-1], step[1])
		})
	}
}
