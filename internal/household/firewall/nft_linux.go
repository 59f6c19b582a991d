package firewall

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/nftables"
	"github.com/google/nftables/binaryutil"
	"github.com/google/nftables/expr"
	"github.com/google/nftables/userdata"
	"golang.org/x/sys/unix"
)

// This file is a small vocabulary over nftables' expressions, in which table_linux.go is written.

// A layout is the content of the table.
type layout struct {
	chains    []*chain
	sets      []set
	flowtable string // its name, if there is one
}

type chain struct {
	name     string
	hook     *nftables.ChainHook // nil unless it is a base chain
	priority nftables.ChainPriority
	isNAT    bool
	lines    []line
}

// A line is what nftables calls a rule.
type line struct {
	comment string
	exprs   []expr.Any
}

// A clause is a part of a line: a test, or an action.
type clause = []expr.Any

type set struct {
	name     string
	key      []nftables.SetDatatype // several are concatenated
	elements [][]byte
	timeout  time.Duration // of each element; 0 if they last
	dynamic  bool          // packets add the elements
}

func (l *layout) chain(name string) *chain {
	l.chains = append(l.chains, &chain{name: name})
	return l.chains[len(l.chains)-1]
}

func (l *layout) baseChain(name string, hook *nftables.ChainHook, priority nftables.ChainPriority) *chain {
	c := l.chain(name)
	c.hook, c.priority = hook, priority
	return c
}

// add adds a set, unless there is one of that name, and returns the name.
func (l *layout) add(s set) string {
	if !slices.ContainsFunc(l.sets, func(other set) bool { return other.name == s.name }) {
		l.sets = append(l.sets, s)
	}
	return s.name
}

func (c *chain) add(comment string, clauses ...clause) {
	c.lines = append(c.lines, line{comment, slices.Concat(clauses...)})
}

// A family is a version of IP.
type family struct {
	suffix              string // of the names of its sets
	number              byte
	addressType         nftables.SetDatatype
	source, destination uint32 // where its header has them
}

var families = [...]family{
	{"4", unix.NFPROTO_IPV4, nftables.TypeIPAddr, 12, 16},
	{"6", unix.NFPROTO_IPV6, nftables.TypeIP6Addr, 8, 24},
}

func familyOf(address netip.Addr) family {
	if address.Is4() {
		return families[0]
	}
	return families[1]
}

// keys returns those of the addresses that are of the family.
func (f family) keys(addresses []netip.Addr) (keys [][]byte) {
	for _, address := range addresses {
		if familyOf(address) == f {
			keys = append(keys, address.AsSlice())
		}
	}
	return keys
}

// address checks the packet's family, and loads the address at an offset for the next clause.
func (f family) address(offset uint32) clause {
	return append(metaIs(expr.MetaKeyNFPROTO, f.number), load(expr.PayloadBaseNetworkHeader, offset, f.addressType.Bytes))
}

// sourceMAC checks that the packet came by Ethernet, and loads its sender for the next clause.
func sourceMAC() clause { return append(isEthernet(), load(expr.PayloadBaseLLHeader, 6, 6)) }

func isEthernet() clause {
	return metaIs(expr.MetaKeyIIFTYPE, binaryutil.NativeEndian.PutUint16(unix.ARPHRD_ETHER)...)
}

// port checks the packet's protocol, and loads the port at an offset for the next clause.
func port(proto byte, offset uint32) clause {
	return append(isProto(proto), load(expr.PayloadBaseTransportHeader, offset, 2))
}

func load(base expr.PayloadBase, offset, length uint32) expr.Any {
	return &expr.Payload{DestRegister: 1, Base: base, Offset: offset, Len: length}
}

func is(value ...byte) clause {
	return clause{&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: slices.Clone(value)}}
}

func isNot(value ...byte) clause {
	return clause{&expr.Cmp{Op: expr.CmpOpNeq, Register: 1, Data: value}}
}

func isIn(set string) clause { return clause{&expr.Lookup{SourceRegister: 1, SetName: set}} }

func meta(key expr.MetaKey) clause { return clause{&expr.Meta{Key: key, Register: 1}} }

func metaIs(key expr.MetaKey, value ...byte) clause { return append(meta(key), is(value...)...) }

func isProto(proto byte) clause { return metaIs(expr.MetaKeyL4PROTO, proto) }

func isInterface(key expr.MetaKey, name string) clause { return metaIs(key, interfaceName(name)...) }

func interfaceName(name string) []byte {
	padded := make([]byte, unix.IFNAMSIZ)
	copy(padded, name)
	return padded
}

func word(n uint32) []byte { return binaryutil.NativeEndian.PutUint32(n) }

// trackerHas tests for any of some bits in the connection's state or status.
func trackerHas(key expr.CtKey, bits uint32) clause {
	return append(clause{
		&expr.Ct{Key: key, Register: 1},
		&expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: 4, Mask: word(bits), Xor: word(0)},
	}, isNot(word(0)...)...)
}

// The directions of a connection.
const original, reply = 0, 1

func goes(direction byte) clause {
	return append(clause{&expr.Ct{Key: expr.CtKeyDIRECTION, Register: 1}}, is(direction)...)
}

// limit matches the packets within a rate, or those over it. Its bucket holds a second's worth, plus burst.
func limit(rate, burst int64, over bool) clause {
	return clause{&expr.Limit{Type: expr.LimitTypePktBytes, Unit: expr.LimitTimeSecond, Rate: uint64(rate), Burst: uint32(burst), Over: over}}
}

// each applies a clause that has state, such as a limit, to the loaded key's own element of a dynamic set.
func each(set string, stateful clause) clause {
	return clause{&expr.Dynset{SrcRegKey: 1, SetName: set, Operation: unix.NFT_DYNSET_OP_UPDATE, Exprs: stateful}}
}

func counter() clause { return clause{&expr.Counter{}} }

func accept() clause        { return clause{&expr.Verdict{Kind: expr.VerdictAccept}} }
func drop() clause          { return clause{&expr.Verdict{Kind: expr.VerdictDrop}} }
func leave() clause         { return clause{&expr.Verdict{Kind: expr.VerdictReturn}} }
func jump(to *chain) clause { return clause{&expr.Verdict{Kind: expr.VerdictJump, Chain: to.name}} }
func goTo(to *chain) clause { return clause{&expr.Verdict{Kind: expr.VerdictGoto, Chain: to.name}} }

func macKeys(members []Member) (keys [][]byte) {
	for _, member := range members {
		if len(member.MAC) > 0 {
			keys = append(keys, slices.Clone(member.MAC))
		}
	}
	return keys
}

// queue adds the table and its content to conn's next transaction.
func (l *layout) queue(conn *nftables.Conn) error {
	table := conn.AddTable(ownTable())
	if l.flowtable != "" {
		conn.AddFlowtable(&nftables.Flowtable{Table: table, Name: l.flowtable})
	}
	for _, s := range l.sets {
		if err := s.queue(conn); err != nil {
			return err
		}
	}
	for _, c := range l.chains {
		definition := &nftables.Chain{Table: table, Name: c.name}
		if c.hook != nil {
			definition.Type, definition.Hooknum, definition.Priority = nftables.ChainTypeFilter, c.hook, &c.priority
		}
		if c.isNAT {
			definition.Type = nftables.ChainTypeNAT
		}
		conn.AddChain(definition)
	}
	for _, c := range l.chains {
		for _, line := range c.lines {
			conn.AddRule(&nftables.Rule{Table: table, Chain: &nftables.Chain{Name: c.name}, Exprs: line.exprs, UserData: comment(line.comment)})
		}
	}
	return nil
}

func (s set) queue(conn *nftables.Conn) error {
	definition := &nftables.Set{Table: ownTable(), Name: s.name, KeyType: s.key[0], Dynamic: s.dynamic, HasTimeout: s.timeout > 0, Timeout: s.timeout}
	if len(s.key) > 1 {
		definition.KeyType = nftables.MustConcatSetType(s.key...)
	}
	if s.dynamic {
		definition.Size = maxTracked
	}
	if err := conn.AddSet(definition, nil); err != nil {
		return err
	}
	return addElements(conn, definition, s.elements)
}

func addElements(conn *nftables.Conn, to *nftables.Set, keys [][]byte) error {
	const perMessage = 1024 // since an attribute holds at most 64 KiB
	for part := range slices.Chunk(keys, perMessage) {
		elements := make([]nftables.SetElement, len(part))
		for i, key := range part {
			elements[i].Key = key
		}
		if err := conn.SetAddElements(to, elements); err != nil {
			return err
		}
	}
	return nil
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
