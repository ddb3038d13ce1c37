package pg

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lib/pq"

	"github.com/countersign/countersign/internal/testing/pgtest"
)

func TestConnectionStringsAsProvidersPrintThem(t *testing.T) {
	const base = "postgres://u:p@db.example.com/app"
	for dsn, want := range map[string]string{
		base: "u:p db.example.com:5432/app verify-full map[]",
		base + "?sslmode=require&channel_binding=prefer&gssencmode=disable":                "u:p db.example.com:5432/app require map[]",
		base + "?keepalives=1&keepalives_idle=30&supa=base-pooler.x":                       "u:p db.example.com:5432/app verify-full map[]",
		base + "?pgbouncer=true&connection_limit=1&schema=public":                          "u:p db.example.com:5432/app verify-full map[] pooled",
		base + "?schema=Gate&statement_timeout=9":                                          `u:p db.example.com:5432/app verify-full map[search_path:"Gate" statement_timeout:9]`,
		base + "?sslmode=prefer&sslaccept=strict":                                          "u:p db.example.com:5432/app verify-full map[]",
		base + "?sslmode=verify-ca&ssl=true":                                               "u:p db.example.com:5432/app verify-ca map[]",
		base + "?ssl=true":                                                                 "u:p db.example.com:5432/app verify-full map[]",
		base + "?sslmode=no-verify":                                                        "u:p db.example.com:5432/app require map[]",
		"jdbc:postgresql://h:6543/app?user=u@srv&password=p@1&ssl=true&prepareThreshold=0": "u@srv:p@1 h:6543/app verify-full map[]",
		"postgresql+psycopg2://u:a%2Fb@h/app":                                              "u:a/b h:5432/app verify-full map[]",
		"postgres://u@srv:p@ss@h/app":                                                      "u@srv:p@ss h:5432/app verify-full map[]",
		"postgres://u:p@a:1,b:2/app":                                                       "u:p a:1/app verify-full map[] b:2",
		"postgres://u:p@%2Frun%2Fpg/app":                                                   "u:p /run/pg:5432/app disable map[]",
		base + "?sslaccept=accept_invalid_certs":                                           "u:p db.example.com:5432/app require map[]",
		"postgres://u:p@10.0.0.7/app":                                                      "u:p 10.0.0.7:5432/app verify-full map[]",
		"postgres://u:p@localhost:1,b:2/app":                                               "u:p localhost:1/app verify-full map[] b:2",
		"postgres://u:p@localhost:1,127.0.0.1:2/app":                                       "u:p localhost:1/app prefer map[] 127.0.0.1:2",
		"postgres://u:p@localhost/app":                                                     "u:p localhost:5432/app prefer map[]",
		"postgres://u:p@localhost/app?sslmode=require":                                     "u:p localhost:5432/app require map[]",
		"host=h user=u password='a b' dbname=app keepalives=1":                             "u:a b h:5432/app verify-full map[]",
	} {
		s, err := parseSettings(dsn)
		c := s.config
		got := fmt.Sprintf("%s:%s %s:%d/%s %s %v", c.User, c.Password, c.Host, c.Port, c.Database, c.SSLMode, c.Runtime)
		for _, other := range c.Multi {
			got += fmt.Sprintf(" %s:%d", other.Host, other.Port)
		}
		if s.pooled {
			got += " pooled"
		}
		if got != want || err != nil || len(s.warnings) > 0 {
			t.Errorf("%s\n got %s (%v, %q)\nwant %s", dsn, got, err, s.warnings, want)
		}
	}
}

func TestAComplaintNamesTheRemedyAndQuotesNoSecret(t *testing.T) {
	const base = "postgres://u:Vq7h@h/app?"
	for _, c := range []struct {
		dsn, want string
		refused   bool
	}{
		{base + "channel_binding=require", "channel_binding asks for a protection", true},
		{base + "gssencmode=require", "sslmode=verify-full", true},
		{base + "require_auth=scram-sha-256", "require_auth", true},
		{base + "sslcrl=/crl.pem", "sslcrl", true},
		{base + "sslpassword=w4Zz", "sslpassword", true},
		{base + "sslMode=verify-full", "lower case", true},
		{base + "sslmode=disable&ssl=true", "remove one", true},
		{base + "sslmode=disable&sslmode=require", "twice", true},
		{base + "sslmode=verify-full;x=1", "put & between", true},
		{base + "sslmode=on", "supported values are", true},
		{base + "sslmode=require&sslrootcert=/no/such.pem", "sslrootcert", false},
		{base + "colour=blue", "colour is not a connection parameter", false},
		{"postgres://u:Vq7hTz2mKd/w4Zz=@h/app", "percent-encode", true},
		{"postgres://u:7741/w4Zz@h/app", "percent-encode", true},
		{"postgres://u:7741?w4Zz@h/app", "percent-encode", true},
		{"postgres://u:7741?w4Zz=Vq7h@h/app", "percent-encode", true},
		{"postgres://u:7741#w4Zz@h/app", "percent-encode", true},
		{"postgres://u:/w4Zz@h", "percent-encode", true},
		{"postgres://u:Vq7h%w4Zz@h/app", "percent-encode", true},
		{"postgres://u:Vq7h w4Zz@h/app", "percent-encode", true},
		{"postgres://u:a@Vq7h/w4Zz@h/app", "percent-encode", true},
		{"postgres://u:a@Vq7h/w4Zz@h", "percent-encode", false},
		{"postgres://h/app&password=Vq7h", "put ? before", true},
		{"postgres://h/app?password=Vq7h&w4Zz=1", "after the password", false},
		{"postgre://u:Vq7h@h/app?a=b", "postgres://", true},
		{"u:Vq7h@h/app", "postgres://", true},
		{"u:Vq7h@h/app?sslmode=require", "postgres://", true},
		{"psql 'postgresql://u:Vq7h@h/app?sslmode=require'", "postgres://", true},
		{"DATABASE_URL=postgres://u:Vq7h@h/app", "postgres://", true},
		{"Server=h;Database=app;User Id=u;Password=Vq7h;", "key=value", true},
		{"host=h password=Vq7h w4Zz", "single quotes", true},
		{"host=h password=Vq7h w4Zz=1", "after the password", false},
		{"host=h user= password=Vq7h", "single quotes", true},
		{"host=h port= password=Vq7h", "port has a value", true},
		{"host=h sslmode= password=Vq7h", "sslmode has a value", true},
	} {
		_, warnings, err := ParseEndpoint(c.dsn)
		said := fmt.Sprint(warnings, err)
		if (err != nil) != c.refused || !strings.Contains(said, c.want) {
			t.Errorf("%s: %s", c.dsn, said)
		}
		for _, secret := range []string{"Vq7h", "w4Zz", "7741"} {
			if strings.Contains(said, secret) {
				t.Errorf("%s: the password is quoted in %s", c.dsn, said)
			}
		}
	}
}

func TestAFailedConnectionNamesItsCause(t *testing.T) {
	good, err := url.Parse(pgtest.URL(t))
	must(t, err)
	for want, spoil := range map[string]func(*url.URL){
		"refused the user or the password": func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), "Vq7h") },
		"does not exist":                   func(u *url.URL) { u.Path = "/missing" },
		"does not offer TLS":               func(u *url.URL) { u.RawQuery = "sslmode=require" },
		`parameter "colour"`:               func(u *url.URL) { u.RawQuery += "&colour=blue" },
		"details are left out":             func(u *url.URL) { u.Path = "/Vq7h@h" },
	} {
		bad := *good
		spoil(&bad)
		_, err := Open(t.Context(), bad.String())
		if said := fmt.Sprint(err); !strings.Contains(said, want) || strings.Contains(said, "not answering") || strings.Contains(said, "Vq7h") {
			t.Errorf("want %q in %s", want, said)
		}
	}
}

func TestALocalServerNeedsNoSSLModeAndPgbouncerTrueKeepsNoStatements(t *testing.T) {
	address, _, _ := strings.Cut(pgtest.URL(t), "?")
	for query, want := range map[string]string{"": "direct", "?application_name=mine&keepalives_idle=30": "direct", "?pgbouncer=true": "pooler"} {
		db := open(t, address+query)
		var prepared bool
		must(t, db.Get(t.Context(), &prepared, `SELECT count(*) > 0 FROM pg_prepared_statements WHERE $1`, true))
		if db.Mode() != want || prepared != (want == "direct") {
			t.Errorf("%q: mode %s, prepared %v", query, db.Mode(), prepared)
		}
	}
}

// serveUntrusted agrees to TLS with a certificate that nobody trusts, and counts the clients that accept it.
func serveUntrusted(t *testing.T) (address string, accepted *atomic.Int32) {
	accepted = new(atomic.Int32)
	source := httptest.NewTLSServer(nil) // Only for its certificate.
	source.Close()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			_, _ = io.CopyN(io.Discard, client, 8) // The request for TLS, to which S agrees.
			_, _ = io.WriteString(client, "S")
			if tls.Server(client, &tls.Config{Certificates: source.TLS.Certificates}).Handshake() == nil {
				accepted.Add(1)
			}
			_ = client.Close()
		}
	}()
	return listener.Addr().String(), accepted
}

func TestAnUntrustedCertificateIsNamed(t *testing.T) {
	address, _ := serveUntrusted(t)
	for _, mode := range []string{"verify-ca", "verify-full"} {
		_, err := Open(t.Context(), "postgres://u@"+address+"/app?sslmode="+mode)
		if !strings.Contains(fmt.Sprint(err), "certificate is not trusted") {
			t.Errorf("%s: %v", mode, err)
		}
	}
}

// fixedDialer takes every host to be at one address.
func fixedDialer(address string) Dialer {
	return func(_ context.Context, network, _ string) (net.Conn, error) { return net.Dial(network, address) }
}

func TestWithNoSSLModeARemoteHostMustProveWhoItIs(t *testing.T) {
	untrusted, accepted := serveUntrusted(t)
	plain, err := url.Parse(pgtest.URL(t))
	must(t, err)
	endpoint, _, err := ParseEndpoint("postgres://u:p@db.example.com/app")
	must(t, err)
	for address, remedy := range map[string]string{untrusted: "sslrootcert", plain.Host: "sslmode=disable"} {
		_, err := endpoint.Connect(t.Context(), fixedDialer(address))
		if !strings.Contains(fmt.Sprint(err), remedy) {
			t.Errorf("want %q in %v", remedy, err)
		}
	}
	if accepted.Load() != 0 {
		t.Error("the certificate was accepted")
	}
}

func TestAMissingCAFileDoesNotLiftTheCheck(t *testing.T) {
	address, accepted := serveUntrusted(t)
	_, err := Open(t.Context(), "postgres://u@"+address+"/app?sslmode=require&sslrootcert=/no/such.pem")
	if !strings.Contains(fmt.Sprint(err), "/no/such.pem") || accepted.Load() != 0 {
		t.Errorf("%d connections were made: %v", accepted.Load(), err)
	}
}

func TestTheSocketOnWhichTLSWasDeclinedIsClosed(t *testing.T) {
	s, err := parseSettings(pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	s.config.SSLMode = pq.SSLModePrefer
	var sockets []net.Conn
	opened, err := s.connect(t.Context(), func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		sockets = append(sockets, socket)
		return socket, err
	})
	if err != nil || len(sockets) != 2 {
		t.Fatalf("it dialled %d times: %v", len(sockets), err)
	}
	if err := sockets[0].Close(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("the first socket was still open: %v", err)
	}
	if err := opened.Close(); err != nil {
		t.Errorf("the second did not stay open: %v", err)
	}
}
