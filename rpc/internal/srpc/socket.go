package srpc

import (
	"errors"
	"net"
	"net/netip"

	"golang.org/x/net/ipv4"
)

// A Path is the two ends of a datagram. A client knows a connection by the address
// that it wrote to, so a socket bound to every address must answer from that one.
type Path struct {
	Peer  netip.AddrPort
	Local netip.Addr // the zero Addr lets the kernel choose
}

// A Socket carries datagrams.
type Socket interface {
	// Read waits for a datagram. After Close it returns [net.ErrClosed].
	Read(buf []byte) (int, Path, error)
	// Write sends a datagram. It reports no error, since the protocol treats a failure as a lost packet.
	Write(datagram []byte, path Path)
	Close() error
}

type udpSocket struct {
	*net.UDPConn
	control []byte // used only by Read
}

// UDP returns a socket on conn, which must be an IPv4 one.
func UDP(conn *net.UDPConn) (Socket, error) {
	local := conn.LocalAddr().(*net.UDPAddr).IP
	if local.To4() == nil {
		return nil, errors.New("SRPC needs an IPv4 socket")
	}
	socket := &udpSocket{UDPConn: conn}
	if local.IsUnspecified() {
		socket.control = ipv4.NewControlMessage(ipv4.FlagDst)
		if err := ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true); err != nil {
			return nil, err
		}
	}
	return socket, nil
}

func (s *udpSocket) Read(buf []byte) (int, Path, error) {
	n, controls, _, peer, err := s.ReadMsgUDPAddrPort(buf, s.control)
	if err != nil {
		return 0, Path{}, err
	}
	path := Path{Peer: peer}
	var control ipv4.ControlMessage
	if controls > 0 && control.Parse(s.control[:controls]) == nil {
		path.Local, _ = netip.AddrFromSlice(control.Dst.To4())
	}
	return n, path, nil
}

func (s *udpSocket) Write(datagram []byte, path Path) {
	var control []byte
	if path.Local.IsValid() {
		control = (&ipv4.ControlMessage{Src: path.Local.AsSlice()}).Marshal()
	}
	_, _, _ = s.WriteMsgUDPAddrPort(datagram, control, path.Peer)
}
