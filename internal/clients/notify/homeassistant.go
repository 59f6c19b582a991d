package notify

// A discovery is Home Assistant's device discovery payload: one message for all of a device's entities.
type discovery struct {
	Device            discoveredDevice  `json:"device"`
	Origin            origin            `json:"origin"`
	StateTopic        string            `json:"state_topic"`
	AvailabilityTopic string            `json:"availability_topic"`
	Components        map[string]entity `json:"components"`
}

type discoveredDevice struct {
	Name        string      `json:"name"`
	Identifiers []string    `json:"identifiers"`
	Connections [][2]string `json:"connections,omitempty"`
}

type origin struct {
	Name    string `json:"name"`
	Version string `json:"sw_version,omitempty"`
}

type entity struct {
	Platform    string `json:"platform"`
	Name        string `json:"name"`
	UniqueID    string `json:"unique_id"`
	Template    string `json:"value_template"` // Home Assistant runs this, so nothing from a table may enter it
	DeviceClass string `json:"device_class,omitempty"`
	StateClass  string `json:"state_class,omitempty"`
	Unit        string `json:"unit_of_measurement,omitempty"`
	Precision   int    `json:"suggested_display_precision,omitempty"`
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
	flag("blocked", "Blocked")
	flag("throttled", "Throttled")
	return all
}

func (b *broker) discoveryOf(d *device) discovery {
	uniqueID := b.node + "_" + d.id()
	about := discoveredDevice{Name: d.Name, Identifiers: []string{uniqueID}}
	if d.mac() != nil {
		about.Connections = [][2]string{{"mac", d.Who}}
	}
	return discovery{
		Device: about, Origin: origin{"hwcache", b.options.Version},
		StateTopic: b.stateTopic(d.id()), AvailabilityTopic: b.statusTopic(), Components: entities(uniqueID),
	}
}
