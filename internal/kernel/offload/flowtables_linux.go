package offload

import (
	"fmt"

	"github.com/google/nftables"
)

// Flowtables returns those of the calling thread's network namespace, but for the enforcer's own. It needs CAP_NET_ADMIN.
func Flowtables() ([]Flowtable, error) {
	conn, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return nil, fmt.Errorf("look for flowtables: %w", err)
	}
	defer func() { _ = conn.CloseLasting() }()
	return ListFlowtables(conn)
}

// ListFlowtables is like [Flowtables], on a connection that is open already.
func ListFlowtables(conn *nftables.Conn) (found []Flowtable, err error) {
	tables, err := conn.ListTables()
	if err != nil {
		return nil, fmt.Errorf("look for flowtables: %w", err)
	}
	for _, table := range tables {
		if table.Name == OwnTable && table.Family == nftables.TableFamilyINet {
			continue
		}
		flowtables, err := conn.ListFlowtables(table)
		if err != nil {
			return nil, fmt.Errorf("look for flowtables: %w", err)
		}
		for _, f := range flowtables {
			found = append(found, Flowtable{
				Name:     table.Name + "/" + f.Name,
				Hardware: f.Flags&nftables.FlowtableFlagsHWOffload != 0,
				Counter:  f.Flags&nftables.FlowtableFlagsCounter != 0,
			})
		}
	}
	return found, nil
}
