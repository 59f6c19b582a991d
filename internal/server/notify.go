package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"slices"

	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/household/notify"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

// Alerts says where alerts go.
type Alerts struct {
	Webhook, Ntfy, Slack, Discord, Telegram Webhook

	MQTT         notify.MQTTOptions
	PasswordFile string
	MQTTCA       string   // a PEM file of the certificates to trust, in place of the system's
	Automata     []string // saved ones, whose sends are passed on too
}

// A Webhook is a URL to post to, or none if that is empty, with the files that go with it.
type Webhook struct{ URL, TokenFile, CA string }

// serveCalls lets clients ask for what only this process can do.
func (s *Server) serveCalls(ctx context.Context) error {
	if !s.config.Household && len(s.destinations) == 0 {
		return nil
	}
	answer, err := model.ServeCalls(ctx, s.Cache, s.destinations)
	if err == nil {
		s.Background("calls", answer)
	}
	return err
}

func (s *Server) startAlerts(ctx context.Context) error {
	options := notify.Options{Automata: s.config.Alerts.Automata, Logger: s.Log}
	if address := s.webAddress.Addr(); address.IsGlobalUnicast() { // with any other, there is no telling what a phone could open
		options.Dashboard = s.URL
	}
	for _, to := range s.destinations {
		notifier, err := notify.Open(ctx, s.Cache, to, options)
		if err != nil {
			return fmt.Errorf("alerts to %s: %w", to, err)
		}
		s.Background("alerts to "+to.String(), notifier.Run)
		s.Announce("alerts", to.String())
	}
	return nil
}

func (w Webhook) destination(service notify.Service) (to notify.Destination, err error) {
	options := notify.WebhookOptions{Service: service, URL: w.URL}
	if options.Token, err = readSecret(string(service)+"-token-file", w.TokenFile); err != nil {
		return nil, err
	}
	if options.TLS, err = trust(string(service)+"-ca", w.CA); err != nil {
		return nil, err
	}
	if to, err = notify.Webhook(options); err != nil {
		return nil, diag.Usagef("--%s: %w", service, err)
	}
	return to, nil
}

func (a Alerts) destinations(version string) (all notify.Destinations, err error) {
	webhooks := map[notify.Service]Webhook{
		notify.Plain: a.Webhook, notify.Ntfy: a.Ntfy, notify.Slack: a.Slack, notify.Discord: a.Discord, notify.Telegram: a.Telegram,
	}
	for _, service := range slices.Sorted(maps.Keys(webhooks)) {
		if webhooks[service].URL == "" {
			continue
		}
		to, err := webhooks[service].destination(service)
		if err != nil {
			return nil, err
		}
		all = append(all, to)
	}
	if a.MQTT.URL != "" {
		options, err := a.mqttOptions()
		if err != nil {
			return nil, err
		}
		options.Version = version
		if options.Discovery == "off" {
			options.Discovery = ""
		}
		to, err := notify.MQTT(options)
		if err != nil {
			return nil, diag.Usagef("--mqtt: %w", err)
		}
		all = append(all, to)
	}
	if a.MQTT.Control && a.MQTT.URL == "" {
		return nil, diag.Usagef("--mqtt-control needs --mqtt")
	}
	if len(all) == 0 && len(a.Automata) > 0 {
		return nil, diag.Usagef("--notify-sends needs --webhook or --mqtt, or another place to send alerts")
	}
	return all, nil
}

// mqttOptions returns the broker's options, with what their files hold.
func (a Alerts) mqttOptions() (options notify.MQTTOptions, err error) {
	options = a.MQTT
	if options.Password, err = readSecret("mqtt-password-file", a.PasswordFile); err == nil {
		options.TLS, err = trust("mqtt-ca", a.MQTTCA)
	}
	return options, err
}

// readSecret returns nothing if no file is named.
func readSecret(flagName, file string) (string, error) {
	if file == "" {
		return "", nil
	}
	secret, err := textfile.Secret(file)
	if err != nil {
		return "", fmt.Errorf("--%s: %w", flagName, err)
	}
	return secret, nil
}

// trust returns nil if no file is named.
func trust(flagName, file string) (*tls.Config, error) {
	if file == "" {
		return nil, nil
	}
	config, err := endpoint.Trust(file)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flagName, err)
	}
	return config, nil
}
