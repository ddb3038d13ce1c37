package pg

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/lib/pq"
)

// Endpoint is a database other than our own, such as a target. Its connection
// string is read like database_url, and its connections are lib/pq's, with no pool.
type Endpoint struct{ settings settings }

// ParseEndpoint reads a connection string without connecting. Neither the error nor a warning quotes a value.
func ParseEndpoint(dsn string) (e Endpoint, warnings []string, err error) {
	e.settings, err = parseSettings(dsn)
	return e, e.settings.warnings, err
}

// Address names the servers and the database, and holds no secret.
func (e Endpoint) Address() string {
	c := e.settings.config
	hosts := []string{hostAndPort(c.Host, c.Port)}
	for _, other := range c.Multi {
		hosts = append(hosts, hostAndPort(other.Host, other.Port))
	}
	return "postgres://" + strings.Join(hosts, ",") + "/" + url.PathEscape(c.Database)
}

func hostAndPort(host string, port uint16) string {
	return net.JoinHostPort(strings.ReplaceAll(host, "/", "%2F"), strconv.Itoa(int(port)))
}

// Identity lists what, beside the Address, decides which table a name refers to.
func (e Endpoint) Identity() []string {
	c := e.settings.config
	return []string{c.User, c.Hostaddr.String(), c.Options, c.Runtime["search_path"], c.Runtime["role"]}
}

// Password is empty if the string has none.
func (e Endpoint) Password() string { return e.settings.config.Password }

// ForWrites returns the endpoint that passes over standbys, if the string names several hosts.
func (e Endpoint) ForWrites() Endpoint { return Endpoint{e.settings.preferringPrimary()} }

// Connect opens a connection through dial. If TLS is why it cannot, the error names the remedy.
func (e Endpoint) Connect(ctx context.Context, dial Dialer) (driver.Conn, error) {
	opened, err := e.settings.connect(ctx, dial)
	switch {
	case err == nil:
		return opened, nil
	case isUntrusted(err):
		return nil, fmt.Errorf("%w; name its CA with sslrootcert in the connection string or, "+
			"to go without the check, add sslmode=require", e.settings.withoutPassword(err))
	case errors.Is(err, pq.ErrSSLNotSupported):
		return nil, errors.New("it does not offer TLS; turn TLS on there or, " +
			"on a network that you trust, add sslmode=disable to the connection string")
	default:
		return nil, e.settings.withoutPassword(err)
	}
}
