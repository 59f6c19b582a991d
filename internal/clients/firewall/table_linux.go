package firewall

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/userdata"
	"golang.org/x/sys/unix"
)

// A layout is the content of the table. For one rule it reads:
//
//	chain forward          { iifname lan goto upload; oifname lan goto download }
//	chain upload           { oifname lan accept; jump upload_0 }
//	chain upload_0         { ether saddr MAC goto upload_0_action }
//	chain upload_0_action  { a trickle of DNS: return; limit rate over RATE drop }
//
// and likewise for downloads. Members share a rate by going to the same chain.
// A goto does not come back, so a packet that matches two members pays once.
type layout []chain

type chain struct {
	name  string
	lines []line
}

// A line is what nftables calls a rule.
type line struct {
	comment string
	exprs   []expr.Any
}

const baseChain = "forward"

// A direction says where a packet has the LAN device's address and the server's port.
type direction struct {
	name               string
	address4, address6 uint32
	serverPort         uint32
	hasMAC             bool
}

var (
	upload   = direction{name: "upload", address4: 12, address6: 8, serverPort: 2, hasMAC: true}
	download = direction{name: "download", address4: 16, address6: 24, serverPort: 0}
)

func newLayout(lan []string, rules []Rule) layout {
	forward, up, down := chain{name: baseChain}, chain{name: upload.name}, chain{name: download.name}
	for _, name := range lan {
		forward.add("", isInterface(expr.MetaKeyIIFNAME, name), verdict(expr.VerdictGoto, up.name))
		up.add("LAN to LAN", isInterface(expr.MetaKeyOIFNAME, name), verdict(expr.VerdictAccept, ""))
	}
	for _, name := range lan {
		forward.add("", isInterface(expr.MetaKeyOIFNAME, name), verdict(expr.VerdictGoto, down.name))
	}
	// The slowest rule comes first, so that what it drops uses up none of a faster, shared rate.
	rules = slices.SortedStableFunc(slices.Values(rules), func(a, b Rule) int { return cmp.Compare(a.Rate, b.Rate) })
	var ruleChains layout
	for i, rule := range rules {
		ruleChains = append(ruleChains, up.addRule(upload, i, rule)...)
		ruleChains = append(ruleChains, down.addRule(download, i, rule)...)
	}
	return append(layout{forward, up, down}, ruleChains...)
}

func (c *chain) add(comment string, parts ...[]expr.Any) {
	c.lines = append(c.lines, line{comment, slices.Concat(parts...)})
}

// addRule sends packets through the chains of a rule, which it returns.
func (c *chain) addRule(d direction, index int, rule Rule) layout {
	members := chain{name: fmt.Sprintf("%s_%d", d.name, index)}
	action := chain{name: members.name + "_action"}
	c.add(rule.Name, verdict(expr.VerdictJump, members.name))

	act := verdict(expr.VerdictGoto, action.name)
	if rule.Everyone {
		members.add("", act)
	}
	for _, member := range rule.Members {
		if d.hasMAC && len(member.MAC) > 0 {
			members.add("", isFromMAC(member.MAC), act)
			continue
		}
		for _, address := range member.Addresses {
			members.add("", hasAddress(d, address), act)
		}
	}

	for _, proto := range []byte{unix.IPPROTO_UDP, unix.IPPROTO_TCP} {
		action.add("DNS", isDNS(d, proto), limit(dnsRate, 0, false), verdict(expr.VerdictReturn, ""))
	}
	var excess []expr.Any
	if rule.Rate > 0 {
		excess = limit(rule.Rate, max(0, largestPacket-rule.Rate), true)
	}
	action.add("", excess, []expr.Any{&expr.Counter{}}, verdict(expr.VerdictDrop, ""))
	return layout{members, action}
}

func isInterface(key expr.MetaKey, name string) []expr.Any {
	padded := make([]byte, unix.IFNAMSIZ)
	copy(padded, name)
	return metaIs(key, padded)
}

func isFromMAC(mac net.HardwareAddr) []expr.Any {
	return append(metaIs(expr.MetaKeyIIFTYPE, binaryutil.NativeEndian.PutUint16(unix.ARPHRD_ETHER)),
		load(expr.PayloadBaseLLHeader, 6, len(mac)), equals(slices.Clone(mac)))
}

func hasAddress(d direction, address netip.Addr) []expr.Any {
	family, offset := byte(unix.NFPROTO_IPV6), d.address6
	if address.Is4() {
		family, offset = unix.NFPROTO_IPV4, d.address4
	}
	return append(metaIs(expr.MetaKeyNFPROTO, []byte{family}), load(expr.PayloadBaseNetworkHeader, offset, address.BitLen()/8), equals(address.AsSlice()))
}

func isDNS(d direction, proto byte) []expr.Any {
	return append(metaIs(expr.MetaKeyL4PROTO, []byte{proto}), load(expr.PayloadBaseTransportHeader, d.serverPort, 2), equals([]byte{0, 53}))
}

// limit matches the packets within a rate, or those over it. Its bucket holds a second's worth, plus burst.
func limit(rate, burst int64, over bool) []expr.Any {
	return []expr.Any{&expr.Limit{Type: expr.LimitTypePktBytes, Unit: expr.LimitTimeSecond, Rate: uint64(rate), Burst: uint32(burst), Over: over}}
}

func metaIs(key expr.MetaKey, value []byte) []expr.Any {
	return []expr.Any{&expr.Meta{Key: key, Register: 1}, equals(value)}
}

func load(base expr.PayloadBase, offset uint32, length int) expr.Any {
	return &expr.Payload{DestRegister: 1, Base: base, Offset: offset, Len: uint32(length)}
}

func equals(value []byte) expr.Any { return &expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: value} }

func verdict(kind expr.VerdictKind, target string) []expr.Any {
	return []expr.Any{&expr.Verdict{Kind: kind, Chain: target}}
}

// queue adds the table and its content to conn's next transaction.
func (l layout) queue(conn *nftables.Conn) {
	table := conn.AddTable(ownTable())
	for _, c := range l {
		definition := &nftables.Chain{Table: table, Name: c.name}
		if c.name == baseChain {
			// Ahead of the usual filter, such as OpenWrt's fw4, so that a blocked connection never reaches a rule that offloads it.
			definition.Type, definition.Hooknum = nftables.ChainTypeFilter, nftables.ChainHookForward
			definition.Priority = nftables.ChainPriorityRef(*nftables.ChainPriorityFilter - 10)
		}
		conn.AddChain(definition)
	}
	for _, c := range l {
		for _, line := range c.lines {
			conn.AddRule(&nftables.Rule{Table: table, Chain: &nftables.Chain{Name: c.name}, Exprs: line.exprs, UserData: comment(line.comment)})
		}
	}
}

func ownTable() *nftables.Table {
	return &nftables.Table{Family: nftables.TableFamilyINet, Name: tableName}
}

// comment keeps text harmless: nft prints comments unescaped, and people load what it prints.
func comment(text string) []byte {
	const longest = 100
	if text == "" {
		return nil
	}
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '"' || r == '\\' {
			return '_'
		}
		return r
	}, text)
	return userdata.AppendString(nil, userdata.TypeComment, text[:min(len(text), longest)])
}
