package clients

import (
	"context"

	"github.com/hwcache/hwcache/internal/wire"
)

// The parts of a server's status. docs/protocol.md lists their fields.
type (
	Status           = wire.Status
	TableStatus      = wire.TableStatus
	WorkerStatus     = wire.WorkerStatus
	InputWindow      = wire.InputWindow
	ConnectionStatus = wire.ConnectionStatus
	CutOff           = wire.CutOff
)

// Status returns the server's tables, automata, queries and clients.
func (c *Client) Status(ctx context.Context) (Status, error) {
	var status Status
	err := c.ask(ctx, newRequest("status"), &status)
	return status, err
}
