package notify

import (
	"context"
	"encoding/json"
	"path"
)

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

func (b *broker) stateTopic(id string) string { return b.options.Topic + "/devices/" + id }

func (b *broker) configTopic(id string) string {
	return b.options.Discovery + "/device/" + b.node + "/" + id + "/config"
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

// publishDevices publishes what has changed, and clears the topics of devices that are gone.
// All of it is retained, so that Home Assistant finds it whenever it starts.
func (b *broker) publishDevices(ctx context.Context, s *session, devices []*device) error {
	stale := map[string]bool{}
	for topic := range s.retained {
		stale[topic] = true
	}
	for topic := range s.takeDiscovered() {
		id := path.Base(path.Dir(topic))
		stale[b.configTopic(id)], stale[b.stateTopic(id)] = true, true
	}
	delete(stale, b.statusTopic())

	keep := func(topic string, payload any) error {
		delete(stale, topic)
		encoded, err := json.Marshal(payload)
		if err != nil {
			return err
		}
		return s.retain(ctx, topic, string(encoded))
	}
	for _, d := range devices {
		if b.options.Discovery != "" {
			if err := keep(b.configTopic(d.id()), b.discoveryOf(d)); err != nil {
				return err
			}
		}
		if err := keep(b.stateTopic(d.id()), d); err != nil {
			return err
		}
	}
	for topic := range stale {
		if err := s.retain(ctx, topic, ""); err != nil {
			return err
		}
	}
	return nil
}
