package notify

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

const childTopic, childConfig = "home/router/devices/person_6368696c64", "homeassistant/device/home_router/person_6368696c64/config"

func (m *mosquitto) command(topic, payload string, flags ...string) {
	publish := exec.Command(testenv.Program(m, "mosquitto_pub"), append(flags, "-h", "127.0.0.1", "-p", m.port, "--cafile", "cert", "--insecure",
		"-u", "router", "-P", "hunter2", "-q", "1", "-t", topic+"/set", "-m", payload)...)
	publish.Dir = m.files
	m.check(publish.Run())
}

func (m *mosquitto) connectWithControl(control bool) {
	to := m.destination("hunter2").(*broker)
	to.options.Control, to.options.TopUp = control, 500
	m.notify(to)
}

func TestHomeAssistantsSwitchesAndButtons(t *testing.T) {
	m := newMosquitto(t)
	m.join(10, "tablet")
	m.exec("update Devices set person = 'Child'")
	m.exec("insert into Allowances values ('person:Child', 1000, 'day')")
	m.tick(1)
	m.command(childTopic, "top-up", "--retain") // which must not be carried out at each connection
	m.connectWithControl(true)
	w := m.watch()
	w.latest(childConfig, `"name":"Top up 500 B","unique_id":"home_router_person_6368696c64_top_up","command_topic":"`+childTopic+`/set","payload_press":"top-up"`)
	w.latest("homeassistant/device/home_router/020000000010/config", `"top_up":{"platform":"button"}`)

	m.command(childTopic, "explode")
	m.command("home/router/devices/020000000099", "deny")
	m.command(childTopic, "top-up")
	m.command(childTopic, "deny")
	m.awaitLog("command=deny")
	m.equal(m.exec("select extra, (select who from Restrictions) from Allowances"), "500 02:00:00:00:00:10")
	if log := m.log.String(); !strings.Contains(log, `not \"explode\"`) || !strings.Contains(log, "no device or person has that topic") {
		t.Errorf("the log has:\n%s", log)
	}
	m.pass(statePause)
	w.latest(childTopic, `"denied":true`)
	m.command(childTopic, "permit")
	m.awaitLog("command=permit")
	m.equal(m.exec("select count(*) from Restrictions"), "0")

	m.stopNotifier()
	m.connectWithControl(false)
	w.latest(childConfig, `"internet":{"platform":"switch"}`)
	m.command(childTopic, "deny")
	m.join(11, "after")
	w.latest("home/router/alerts", "after") // the broker has had the command by now
	m.stopNotifier()
	m.equal(m.exec("select extra, (select count(*) from Restrictions) from Allowances"), "500 0")
}

func TestHomeAssistantFindsTheLine(t *testing.T) {
	m := newMosquitto(t)
	m.exec("insert into LineTraffic (line, down, up, interface, instance, received, sent) values ('wan0', 7000, 1000, 'wan0', 'boot', 7000, 1000)")
	m.tick(1)
	m.exec("insert into HouseholdRequests values ('save')")
	m.connectWithControl(true)
	w := m.watch()
	w.latest("home/router/devices/line_77616e30", `"name":"Line wan0","person":"","down":700,"up":100,"today":8000,"month":8000`)
	w.latest("homeassistant/device/home_router/line_77616e30/config", `"internet":{"platform":"switch"}`)
}
