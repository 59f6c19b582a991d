package server

import (
	"context"
	"crypto/tls"
	"fmt"

	"github.com/hwcache/hwcache/internal/clients/notify"
	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/textfile"
	"github.com/hwcache/hwcache/internal/usage"
)

// Alerts says where alerts go.
type Alerts struct {
	Webhook                 notify.WebhookOptions
	MQTT                    notify.MQTTOptions
	TokenFile, PasswordFile string
	WebhookCA, MQTTCA       string   // PEM files of the certificates to trust, in place of the system's
	Automata                []string // saved ones, whose sends are passed on too
}

func (s *Server) startAlerts(ctx context.Context) error {
	if len(s.destinations) == 0 {
		return nil
	}
	client, err := s.ownClient(ctx)
	if err != nil {
		return err
	}
	for _, to := range s.destinations {
		notifier, err := notify.Open(ctx, client, to, notify.Options{Automata: s.config.Alerts.Automata, Logger: s.Log})
		if err != nil {
			return fmt.Errorf("alerts to %s: %w", to, err)
		}
		s.Background("alerts to "+to.String(), notifier.Run)
		s.Announce("alerts", to.String())
	}
	return nil
}

func (a Alerts) destinations(version string) (all []notify.Destination, err error) {
	if options := a.Webhook; options.URL != "" {
		if options.Token, err = readSecret("webhook-token-file", a.TokenFile); err != nil {
			return nil, err
		}
		if options.TLS, err = trust("webhook-ca", a.WebhookCA); err != nil {
			return nil, err
		}
		to, err := notify.Webhook(options)
		if err != nil {
			return nil, usage.Errorf("--webhook: %w", err)
		}
		all = append(all, to)
	}
	if options := a.MQTT; options.URL != "" {
		if options.Password, err = readSecret("mqtt-password-file", a.PasswordFile); err != nil {
			return nil, err
		}
		if options.TLS, err = trust("mqtt-ca", a.MQTTCA); err != nil {
			return nil, err
		}
		if options.Version = version; options.Discovery == "off" {
			options.Discovery = ""
		}
		to, err := notify.MQTT(options)
		if err != nil {
			return nil, usage.Errorf("--mqtt: %w", err)
		}
		all = append(all, to)
	}
	if len(all) == 0 && len(a.Automata) > 0 {
		return nil, usage.Errorf("--notify-sends needs --webhook or --mqtt")
	}
	return all, nil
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
	config, err := locate.Trust(file)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flagName, err)
	}
	return config, nil
}
