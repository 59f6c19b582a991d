package main

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/pflag"
)

// srpcPart is the door for the original cache's clients.
type srpcPart struct {
	address string
	port    uint16
}

func (p *srpcPart) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.address, "srpc", "off", "the `ADDRESS` for the original cache's clients, over UDP and with no authentication")
	flags.Uint16VarP(&p.port, "srpc-port", "p", 0, "the same as --srpc `PORT`")
}

func (p *srpcPart) start(_ context.Context, s *service) error {
	if s.flags.Changed("srpc-port") {
		if s.flags.Changed("srpc") {
			return usagef("give --srpc or -p, not both")
		}
		p.address = strconv.Itoa(int(p.port))
	}
	address, err := listenAddress("srpc", p.address)
	if address == "" {
		return err
	}
	socket, err := net.ListenPacket("udp4", address)
	if err != nil {
		return fmt.Errorf("--srpc: %w", err)
	}
	if !socket.LocalAddr().(*net.UDPAddr).IP.IsLoopback() {
		s.log.Warn("SRPC has no authentication: anyone who can reach it can read and change everything", "address", socket.LocalAddr().String())
	}
	s.announce("srpc", socket.LocalAddr().String())
	go func() {
		if err := s.server.ServeSRPC(socket.(*net.UDPConn)); err != nil {
			s.fail(err)
		}
	}()
	return nil
}
