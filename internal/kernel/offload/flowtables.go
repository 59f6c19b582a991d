package offload

// A Flowtable is one of the nftables objects that hold offloaded connections.
type Flowtable struct {
	Name     string // as "table/flowtable"
	Hardware bool   // it hands connections to the network chip, where the kernel sees none of their packets
	Counter  bool   // it adds what it forwards to the connection tracker's counters
}

// OwnTable is the name of the enforcer's nftables table, whose flowtable forwards nothing.
const OwnTable = "hwcache"
