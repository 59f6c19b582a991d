package main

import (
	"context"
	"net"
	"os"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/clients/dashboard"
	"github.com/hwcache/hwcache/rpc"
)

const defaultHTTPAddress = "127.0.0.1:8987"

// httpPart is the HTTP door, with the dashboard at /.
type httpPart struct {
	address string
	hosts   []string
}

func (p *httpPart) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.address, "http", defaultHTTPAddress, "the `ADDRESS` for HTTP")
	flags.StringArrayVar(&p.hosts, "http-host", nil, "a `NAME` that HTTP clients may call this machine, besides its own; repeatable")
}

func (p *httpPart) start(_ context.Context, s *service) error {
	listener, err := s.listen("http")
	if listener == nil {
		return err
	}
	options := rpc.WebOptions{Hosts: p.hosts, Pages: dashboard.Handler()}
	if name, _, err := net.SplitHostPort(p.address); err == nil {
		options.Hosts = append(options.Hosts, name)
	}
	if name, err := os.Hostname(); err == nil {
		options.Hosts = append(options.Hosts, name, name+".lan", name+".local")
	}
	s.url = "http://" + listener.Addr().String()
	if s.tls != nil {
		s.url = "https://" + listener.Addr().String()
		options.Hosts = append(options.Hosts, s.tls.Certificates[0].Leaf.DNSNames...)
	}
	s.announce("http", s.url)
	go func() {
		if err := s.server.ServeWeb(listener, options); err != nil {
			s.fail(err)
		}
	}()
	return nil
}
