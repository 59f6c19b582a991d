package notify

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/internal/household/model"
)

// The payloads that Home Assistant's switches and buttons publish.
const (
	commandPermit = "permit"
	commandDeny   = "deny"
	commandTopUp  = "top-up"
)

// A command is a message on a device's command topic.
type command struct{ topic, payload string }

func (b *broker) commandTopic(id string) string { return b.stateTopic(id) + "/set" }

// takeCommand is called by the connection's reader, which must not wait.
func (b *broker) takeCommand(c command) {
	select {
	case b.commands <- c:
	default:
		b.droppedCommands.Add(1)
	}
}

// obeyCommands carries out commands in order, until ctx ends. It logs each, as a record of who was let off.
func (b *broker) obeyCommands(ctx context.Context, n *Notifier) {
	for {
		select {
		case <-ctx.Done():
			return
		case c := <-b.commands:
			if who, err := b.obey(ctx, n, c); err != nil {
				n.log.Warn("a command from the broker was not carried out", "topic", c.topic, "error", err)
			} else {
				n.log.Info("carried out a command from the broker", "who", who, "command", c.payload)
			}
			if dropped := b.droppedCommands.Swap(0); dropped > 0 {
				n.log.Warn("commands from the broker came too fast, and were dropped", "count", dropped)
			}
		}
	}
}

func (b *broker) obey(ctx context.Context, n *Notifier, c command) (who string, err error) {
	devices, err := readDevices(ctx, n.cache)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(devices, func(d *device) bool { return b.commandTopic(d.id()) == c.topic })
	if i < 0 {
		return "", fmt.Errorf("no device or person has that topic: %w", model.ErrNotFound)
	}
	who, m := devices[i].Who, model.Local(n.cache)
	switch c.payload {
	case commandPermit, commandDeny:
		_, err = m.ChangeDevices(ctx, []string{who}, model.DeviceChange{Denied: new(c.payload == commandDeny)})
	case commandTopUp:
		_, err = m.ChangeAllowance(ctx, who, model.AllowanceChange{TopUp: &b.options.TopUp})
	default:
		err = fmt.Errorf("a command is %s, %s or %s, not %.40q", commandPermit, commandDeny, commandTopUp, c.payload)
	}
	return who, err
}
