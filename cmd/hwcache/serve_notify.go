package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/notify"
)

// notifyPart sends alerts on. It starts before the sources, so that it misses none that they cause.
type notifyPart struct {
	webhook                 notify.WebhookOptions
	mqtt                    notify.MQTTOptions
	tokenFile, passwordFile string
	authority               string
	automata                []string
}

func (p *notifyPart) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.webhook.URL, "webhook", "", "post alerts as JSON to this `URL`")
	flags.StringVar(&p.tokenFile, "webhook-token-file", "", "send the webhook the bearer token in `FILE`")
	flags.StringVar(&p.mqtt.URL, "mqtt", "", "publish alerts and devices to the broker at `URL`: mqtt://host or mqtts://user@host:port")
	flags.StringVar(&p.passwordFile, "mqtt-password-file", "", "read the broker's password from `FILE`")
	flags.StringVar(&p.mqtt.Topic, "mqtt-topic", "hwcache", "what each `TOPIC` starts with; each server needs its own")
	flags.StringVar(&p.mqtt.Discovery, "mqtt-discovery", "homeassistant", "Home Assistant's discovery `PREFIX`, or off")
	flags.StringVar(&p.authority, "notify-ca", "", "trust only the certificates in this PEM `FILE` for the webhook and the broker")
	flags.StringArrayVar(&p.automata, "notify-sends", nil, "also pass on the sends of the saved automaton `NAME`; may be repeated")
}

func (p *notifyPart) start(ctx context.Context, s *service) error {
	destinations, err := p.destinations()
	if err != nil || len(destinations) == 0 {
		return err
	}
	client, err := clients.Dial(ctx, s.socket, clients.Options{})
	if err != nil {
		return err
	}
	s.onStop(client.Close)
	for _, to := range destinations {
		notifier, err := notify.Start(ctx, client, to, notify.Options{Automata: p.automata, Logger: s.log})
		if err != nil {
			return fmt.Errorf("alerts to %s: %w", to, err)
		}
		s.background("alerts to "+to.String(), notifier.Run)
		s.announce("alerts", to.String())
	}
	return nil
}

func (p *notifyPart) destinations() (all []notify.Destination, err error) {
	var trust *tls.Config
	if p.authority != "" {
		if trust, err = (&serverFlags{authority: p.authority}).trust(); err != nil {
			return nil, fmt.Errorf("--notify-ca: %w", err)
		}
	}
	if options := p.webhook; options.URL != "" {
		if options.Token, err = readSecret("webhook-token-file", p.tokenFile); err != nil {
			return nil, err
		}
		options.TLS = trust
		to, err := notify.Webhook(options)
		if err != nil {
			return nil, usagef("--webhook: %w", err)
		}
		all = append(all, to)
	}
	if options := p.mqtt; options.URL != "" {
		if options.Password, err = readSecret("mqtt-password-file", p.passwordFile); err != nil {
			return nil, err
		}
		if options.TLS, options.Version = trust, version(); options.Discovery == "off" {
			options.Discovery = ""
		}
		to, err := notify.MQTT(options)
		if err != nil {
			return nil, usagef("--mqtt: %w", err)
		}
		all = append(all, to)
	}
	if len(all) == 0 && len(p.automata) > 0 {
		return nil, usagef("--notify-sends needs --webhook or --mqtt")
	}
	return all, nil
}

// readSecret returns a file's one line, without what editors put around it, or nothing if no file is named.
func readSecret(flagName, file string) (string, error) {
	if file == "" {
		return "", nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return "", fmt.Errorf("--%s: %w", flagName, err)
	}
	secret := strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	if secret == "" || strings.ContainsAny(secret, "\r\n\x00") {
		return "", fmt.Errorf("--%s: %s must hold one line of UTF-8 text", flagName, file)
	}
	return secret, nil
}
