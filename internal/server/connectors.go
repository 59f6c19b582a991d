package server

import (
	"context"

	"github.com/hwcache/hwcache/internal/data/mqtt"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server/connectors"
)

// parseConnectors checks the flags for MQTT topics, files and URLs.
func (c *Config) parseConnectors() ([]connectors.Spec, error) {
	if c.Alerts.MQTT.URL == "" {
		return c.Connectors.Parse(nil)
	}
	options, err := c.Alerts.mqttOptions()
	if err != nil {
		return nil, err
	}
	broker, err := mqtt.ParseBroker(options.URL, options.Password, options.TLS)
	if err != nil {
		return nil, diag.Usagef("--mqtt: %w", err)
	}
	return c.Connectors.Parse(&broker)
}

func (s *Server) startConnectors(ctx context.Context) error {
	if len(s.connectors) == 0 {
		return nil
	}
	set, err := connectors.Start(ctx, s.Cache, s.connectors)
	if err != nil {
		return err
	}
	s.OnStop(func() error {
		set.Stop()
		return nil
	})
	s.protocols.ShowSources(set.Status)
	for _, spec := range s.connectors {
		s.Announce("source", spec.String())
	}
	return nil
}
