package standard

import (
	"strconv"

	"github.com/hwcache/hwcache/tuple"
)

// StartPackets is how many packets of a flow a row of FlowStarts describes.
const StartPackets = 10

// The streams that are filled only while something reads them.
var (
	Packets = stream("Packets", integer("proto"), text("saddr"), integer("sport"), text("daddr"), integer("dport"),
		integer("len"), integer("payload"), integer("syn"), integer("ack"), integer("fin"), integer("seq"), integer("acknum"),
		integer("rst"), integer("psh"), integer("urg"), integer("ttl"), integer("window"),
		integer("version"), integer("tos"), integer("fragoffset"), text("head"))
	FlowStarts = stream("FlowStarts", flowStartColumns()...)
	Neighbours = stream("Neighbours", text("macaddr"), text("ipaddr"))
	MdnsNames  = stream("MdnsNames", text("macaddr"), text("ipaddr"), text("name"))
)

// flowStartColumns names each gap after the packet that ends it: size1 to size10, then gap2 to gap10.
func flowStartColumns() []tuple.Column {
	columns := []tuple.Column{integer("proto"), text("saddr"), integer("sport"), text("daddr"), integer("dport"), integer("npkts")}
	for n := 1; n <= StartPackets; n++ {
		columns = append(columns, integer("size"+strconv.Itoa(n)))
	}
	for n := 2; n <= StartPackets; n++ {
		columns = append(columns, integer("gap"+strconv.Itoa(n)))
	}
	return columns
}
