package catalog

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"sync/atomic"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
)

// Target is a downstream system, and the client that reaches it. Whatever its kind, its URL is an address without secrets.
type Target struct {
	config.Target
	Name   string
	Client target.Client
	// Account changes when the settings that choose an account at the URL do. Rotating a secret leaves it alone.
	Account string
	// WritesInTurn is set if it gets one write at a time, in the order of submission.
	WritesInTurn bool

	login *outbound.Account
	kind  kind
	rules []target.OutcomeRule
	// sharers counts the other catalogs that use Client, as during a reload.
	sharers *atomic.Int32
}

// Credentials returns those that the target is configured with.
func (t *Target) Credentials() *target.Credentials { return &t.login.Credentials }

func (c *Catalog) compileTarget(name string) *Target {
	key := "targets." + name
	t := &Target{Target: c.Config.Targets[name], Name: name, sharers: new(atomic.Int32)}
	c.checkName(key, name)
	t.kind = c.kindOf(key, t.Target)
	tc := &compiler{Catalog: c, kind: t.kind}
	t.kind.open(tc, key, t)
	c.Config.Targets[name] = t.Target
	t.rules = tc.outcomes(key+".outcomes", t.Outcomes, objectScope)
	return t
}

func (c *Catalog) loadTLS(key string, files config.TLS) *tls.Config {
	loaded := &tls.Config{MinVersion: tls.VersionTLS12}
	if files.CAFile != "" {
		loaded.RootCAs = x509.NewCertPool()
		if pem, err := os.ReadFile(c.Path(files.CAFile)); err != nil {
			c.Errorf(key+".ca_file", "%v", err)
		} else if !loaded.RootCAs.AppendCertsFromPEM(pem) {
			c.Errorf(key+".ca_file", "holds no PEM certificate")
		}
	}
	if (files.CertFile == "") != (files.KeyFile == "") {
		c.Errorf(key, "needs both cert_file and key_file, or neither")
	} else if files.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(c.Path(files.CertFile), c.Path(files.KeyFile))
		if err != nil {
			c.Errorf(key+".cert_file", "%v", err)
		}
		loaded.Certificates = []tls.Certificate{certificate}
	}
	return loaded
}
