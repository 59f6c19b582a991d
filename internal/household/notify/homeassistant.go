package notify

import (
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/model"
)

// A discovery is Home Assistant's device discovery payload: one message for all of a device's entities.
type discovery struct {
	Device            discoveredDevice  `json:"device"`
	Origin            origin            `json:"origin"`
	StateTopic        string            `json:"state_topic"`
	AvailabilityTopic string            `json:"availability_topic"`
	Components        map[string]entity `json:"components"`
}

// A discoveredDevice has no connections. Given a MAC, Home Assistant would join it to the device that another integration has, and rename that.
type discoveredDevice struct {
	Name        string   `json:"name"`
	Identifiers []string `json:"identifiers"`
	Maker       string   `json:"manufacturer,omitempty"`
}

type origin struct {
	Name    string `json:"name"`
	Version string `json:"sw_version,omitempty"`
}

// An entity that has only a platform is one that Home Assistant is to remove, if it has it.
type entity struct {
	Platform    string `json:"platform"`
	Name        string `json:"name,omitempty"`
	UniqueID    string `json:"unique_id,omitempty"`
	Template    string `json:"value_template,omitempty"` // Home Assistant runs this, so nothing from a table may enter it
	DeviceClass string `json:"device_class,omitempty"`
	StateClass  string `json:"state_class,omitempty"`
	Unit        string `json:"unit_of_measurement,omitempty"`
	Precision   int    `json:"suggested_display_precision,omitempty"`

	CommandTopic string `json:"command_topic,omitempty"`
	On           string `json:"payload_on,omitempty"`
	Off          string `json:"payload_off,omitempty"`
	Press        string `json:"payload_press,omitempty"`
}

// entities returns a device's entities, by the key in its state that each shows.
func entities(uniqueID string) map[string]entity {
	all := map[string]entity{}
	sensor := func(key, name, deviceClass, stateClass, unit, divisor string) {
		value := "value_json." + key
		all[key] = entity{
			Platform: "sensor", Name: name, UniqueID: uniqueID + "_" + key,
			Template:    "{{ none if " + value + " is none else " + value + " / " + divisor + " }}",
			DeviceClass: deviceClass, StateClass: stateClass, Unit: unit, Precision: 2,
		}
	}
	rate := func(key, name string) { sensor(key, name, "data_rate", "measurement", "Mbit/s", "125000") }
	size := func(key, name, stateClass string) { sensor(key, name, "data_size", stateClass, "GB", "1000000000") }
	flag := func(key, name string) {
		all[key] = entity{
			Platform: "binary_sensor", Name: name, UniqueID: uniqueID + "_" + key,
			Template: "{{ 'ON' if value_json." + key + " else 'OFF' }}",
		}
	}
	rate("down", "Download rate")
	rate("up", "Upload rate")
	size("today", "Usage today", "total_increasing")
	size("month", "Usage this month", "total_increasing")
	size("allowed", "Allowance", "measurement")
	size("left", "Allowance left", "measurement")
	sensor("time_left", "Time left", "duration", "measurement", "min", "60")
	all["status"] = entity{Platform: "sensor", Name: "Status", UniqueID: uniqueID + "_status", Template: "{{ value_json.status | truncate(240) }}"}
	flag("blocked", "Blocked")
	flag("throttled", "Throttled")
	return all
}

// addControls adds a switch and a button, if the broker's clients may give commands.
func (b *broker) addControls(all map[string]entity, d *device, uniqueID string) {
	all["internet"], all["top_up"] = entity{Platform: "switch"}, entity{Platform: "button"}
	if b.options.Control && d.Kind != model.KindLine {
		all["internet"] = entity{
			Platform: "switch", Name: "Internet", UniqueID: uniqueID + "_internet", CommandTopic: b.commandTopic(d.id()), On: commandPermit, Off: commandDeny,
			Template: "{{ '" + commandDeny + "' if value_json.denied else '" + commandPermit + "' }}",
		}
	}
	if b.options.Control && d.canTopUp {
		all["top_up"] = entity{
			Platform: "button", Name: "Top up " + units.FormatSize(b.options.TopUp), UniqueID: uniqueID + "_top_up",
			CommandTopic: b.commandTopic(d.id()), Press: commandTopUp,
		}
	}
}

func (b *broker) discoveryOf(d *device) discovery {
	uniqueID := b.node + "_" + d.id()
	components := entities(uniqueID)
	if d.Kind == model.KindLine {
		delete(components, "time_left")
	}
	b.addControls(components, d, uniqueID)
	return discovery{
		Device: discoveredDevice{Name: d.Name, Identifiers: []string{uniqueID}, Maker: d.maker}, Origin: origin{"hwcache", b.options.Version},
		StateTopic: b.stateTopic(d.id()), AvailabilityTopic: b.statusTopic(), Components: components,
	}
}
