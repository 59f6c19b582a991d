package fleet

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// selfSigned writes a self-signed certificate for loopback and its key, and returns their paths.
func selfSigned(w *world) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	w.Check(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	write := func(kind string, der []byte) string {
		return w.file("x.pem", string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, public, private))),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func (w *world) checkAdmits(good Options) {
	good.Site, good.Export = "good", flows
	w.join(good).addFlows(0, 3)
	good.Site, good.Export, good.Import = "", nil, flows
	w.join(good).await(countFlows, "3 3")
}

func (w *world) checkRefuses(bad Options, reason string) {
	bad.Site, bad.Export = "bad", flows
	n := w.join(bad)
	n.await(fmt.Sprintf("select count(*) > 0 from Sys where lower(message) contains '%s'", reason), "true")
	n.await("select count(*) from Sys where message contains 'secret' or message contains 'is up'", "0")
}

func TestTLSAndPasswords(t *testing.T) {
	w := newWorld(t)
	certificate, key := selfSigned(w)
	stranger, strangersKey := selfSigned(w)
	w.startBroker(fmt.Sprintf("tls {cert_file: %[1]q, key_file: %[2]q, ca_file: %[1]q, verify: true, timeout: 30}\n"+
		"authorization {user: u, password: secret, timeout: 30}", certificate, key))
	url := "tls://u:secret@" + w.broker.Address
	w.checkAdmits(Options{URL: url, CA: certificate, Certificate: certificate, Key: key})
	w.checkRefuses(Options{URL: url, CA: stranger, Certificate: certificate, Key: key}, "x509")
	w.checkRefuses(Options{URL: url, CA: certificate, Certificate: stranger, Key: strangersKey}, "tls")
	w.checkRefuses(Options{URL: "tls://u:secret2@" + w.broker.Address, CA: certificate, Certificate: certificate, Key: key}, "authorization")
	if _, err := dial(Options{URL: "nats://u:secret%zz@" + w.broker.Address}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a malformed URL gave %v", err)
	}
}

// The permissions are those that docs/guides/fleet.md gives a router.
func TestNKeysAndPermissions(t *testing.T) {
	w := newWorld(t)
	office, router := must(nkeys.CreateUser()), must(nkeys.CreateUser())
	w.startBroker(fmt.Sprintf(`authorization {timeout: 30, users: [{nkey: %s}, {nkey: %s, permissions: {publish: [
		"hwcache.rows.*.*.flat7", "$JS.API.STREAM.INFO.*", "$JS.API.STREAM.MSG.GET.hwcache", "$JS.API.DIRECT.GET.KV_hwcache.>",
		"$JS.API.DIRECT.GET.hwcache.hwcache.rows.*.*.flat7",
		"$JS.API.CONSUMER.*.KV_hwcache.>", "$JS.FC.>"], subscribe: "_INBOX.>"}}]}`, must(office.PublicKey()), must(router.PublicKey())))
	seed := func(user nkeys.KeyPair) string { return w.file("user.nk", string(must(user.Seed()))) }
	hub := w.join(Options{Credentials: seed(office), Site: "office", Export: flows, Import: flows, Push: []string{"Allowances"}},
		"insert into Allowances values ('a', 1)")
	hub.awaitLink("export Flows", "up", "true")
	flat := w.join(Options{Credentials: seed(router), Site: "flat7", Export: flows, Pull: []string{"Allowances"}})
	flat.addFlows(0, 3)
	flat.await("select bytes from Allowances", "1")
	misnamed := w.join(Options{Credentials: seed(router), Site: "flat8", Export: flows})
	misnamed.addFlows(10, 1)
	misnamed.awaitLink("export Flows", "lag, problem contains 'Permissions Violation'", "1 true")
	hub.await(countFlows, "3 3")
	w.checkRefuses(Options{Credentials: seed(must(nkeys.CreateUser()))}, "authorization")
}

func TestCredentialsFiles(t *testing.T) {
	w := newWorld(t)
	operator, system, account := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage, claims.Limits.MemoryStorage = -1, -1
	w.startBroker(fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}",
		must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
		must(system.PublicKey()), must(jwt.NewAccountClaims(must(system.PublicKey())).Encode(operator)), claims.Subject, must(claims.Encode(operator))))
	issue := func(signer nkeys.KeyPair) string {
		user := must(nkeys.CreateUser())
		return w.file("user.creds", string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(signer)), must(user.Seed())))))
	}
	w.checkAdmits(Options{Credentials: issue(account)})
	w.checkRefuses(Options{Credentials: issue(must(nkeys.CreateAccount()))}, "authorization")
}
