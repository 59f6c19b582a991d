package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

// The server's own certificate is valid at any time, since a router may boot in 1970 and nobody is there to
// renew it. The early start also exempts it from Apple's limit of 825 days, which is for those from after mid-2019.
var (
	validFrom  = time.Date(1970, 1, 1, 0, 0, 0, 0, time.UTC)
	validUntil = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC) // RFC 5280's "no expiry"
)

var dnsName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

// loadTLS returns the certificate that the server was given or else its own, or nil if it needs none.
func (s *Server) loadTLS() (*tls.Config, error) {
	var pair tls.Certificate
	var err error
	switch c := &s.config; {
	case c.Certificate != "":
		if pair, err = tls.LoadX509KeyPair(c.Certificate, c.Key); err != nil {
			return nil, fmt.Errorf("loading %s and %s: %w", c.Certificate, c.Key, err)
		}
	case c.Plaintext || !c.RPC.OffLoopback() && !c.HTTP.OffLoopback() && !c.Postgres.OffLoopback():
		return nil, nil
	default:
		if pair, err = s.ownCertificate(); err != nil {
			return nil, fmt.Errorf("the server's own certificate: %w", err)
		}
	}
	fingerprint := endpoint.Fingerprint(pair.Certificate[0])
	s.Announce("tls", "SHA-256 "+fingerprint)
	s.Log.Info("the certificate's fingerprint", "sha256", fingerprint) // a service manager may drop standard output
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

// ownCertificate returns the certificate in the data folder. Browsers warn anew of each new one, so it is
// replaced only when the settings name a host that it lacks, and not when the machine's addresses change.
func (s *Server) ownCertificate() (tls.Certificate, error) {
	certificateFile, keyFile := filepath.Join(s.Folder, endpoint.CertificateName), filepath.Join(s.Folder, keyName)
	named := s.config.namedHosts()
	pair, err := tls.LoadX509KeyPair(certificateFile, keyFile)
	switch {
	case err == nil && !slices.ContainsFunc(named, func(host string) bool { return pair.Leaf.VerifyHostname(host) != nil }):
		return pair, nil
	case err == nil:
		s.Log.Warn("the certificate lacks a name or address in the settings, so a new one is made, which browsers will ask about")
	case !errors.Is(err, fs.ErrNotExist):
		s.Log.Warn("the certificate is damaged, so a new one is made, which browsers will ask about", "error", err)
	}
	certificate, key, err := selfSigned(slices.Concat(named, machineNames(), machineAddresses()))
	if err != nil {
		return pair, err
	}
	// After a crash between the two writes the files do not match, and both are made again.
	if err := errors.Join(atomicfile.Write(keyFile, key), atomicfile.Write(certificateFile, certificate)); err != nil {
		s.Log.Warn("cannot save the certificate, so the next start will make another", "error", err) // a full disk must not stop enforcement
	}
	return tls.X509KeyPair(certificate, key)
}

// namedHosts lists the names and addresses in the settings that a certificate can hold.
func (c *Config) namedHosts() (hosts []string) {
	for _, host := range append([]string{c.RPC.Host(), c.HTTP.Host(), c.Postgres.Host()}, c.HTTPHosts...) {
		host, _, _ = strings.Cut(strings.TrimSuffix(host, "."), "%")
		if ip := net.ParseIP(host); !ip.IsUnspecified() && (ip != nil || dnsName.MatchString(host)) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// machineNames lists what this machine is likely to be called on a LAN.
func machineNames() []string {
	name, err := os.Hostname()
	if err != nil {
		return []string{"localhost"}
	}
	return []string{"localhost", name, name + ".lan", name + ".local"}
}

// machineAddresses leaves out public addresses, since anyone who connects can read the certificate.
func machineAddresses() []string {
	hosts := []string{"127.0.0.1", "::1"}
	addresses, _ := net.InterfaceAddrs() // without them, clients can still go by a name
	for _, address := range addresses {
		if subnet, ok := address.(*net.IPNet); ok && subnet.IP.IsPrivate() {
			hosts = append(hosts, subnet.IP.String())
		}
	}
	return hosts
}

// selfSigned makes a key and its certificate, in PEM. The curve is P-256, since browsers refuse Ed25519. It
// is no authority, so whoever trusts it trusts this server for these hosts and for nothing else.
func selfSigned(hosts []string) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "hwcache " + rand.Text()[:8]}, // trust stores look certificates up by this name
		NotBefore: validFrom, NotAfter: validUntil, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	slices.Sort(hosts)
	for _, host := range slices.Compact(hosts) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if dnsName.MatchString(host) {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	if certificate, err = x509.CreateCertificate(rand.Reader, template, template, private.Public(), private); err != nil {
		return nil, nil, err
	}
	key, err = x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), err
}
