package pg

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"
)

// settings is what a connection string asks for.
type settings struct {
	config pq.Config
	// pooled is set if the string says that it leads to a pooler.
	pooled bool
	// ambiguous is set if part of the password may have been read as something
	// else. Errors then leave out what the server or the resolver said.
	ambiguous bool
	warnings  []string
}

const encodeAdvice = "percent-encode the user name and the password (/ as %2F, @ as %40, # as %23, ? as %3F, % as %25)"

var (
	errURLSyntax      = errors.New("is not a valid URL; check the host and port, and " + encodeAdvice)
	errKeywordsSyntax = errors.New("is neither a postgres:// URL nor key=value pairs with spaces between them; " +
		"put a value that is empty or holds a space in single quotes, and a backslash before each ' and \\ in it")

	// postgresURL also matches JDBC's and SQLAlchemy's schemes. Its groups are "jdbc:", the authority, and the rest.
	postgresURL = regexp.MustCompile(`(?is)^(jdbc:)?postgres(?:ql)?(?:\+\w+)?://([^/?#]*)(.*)$`)
	// otherFormat matches another scheme or none, a URL after a command or a variable's name, and .NET's format.
	otherFormat = regexp.MustCompile(`(?i)^[^=]*[:@/]|^\w+=["']?(jdbc:)?postgres[\w+]*://|` +
		`^(server|host|data source|user id)\s*=[^\s']*;`)
	// badValue is lib/pq's message without the value, which may be a misplaced password.
	badValue = regexp.MustCompile(`^pq: wrong value for "?([$\w]+)"?: (?s:.*?)(; supported values are [^=]*)?$`)
)

func parseSettings(dsn string) (s settings, err error) {
	dsn = strings.TrimSpace(dsn)
	normalized := dsn
	parts := postgresURL.FindStringSubmatch(dsn)
	if parts != nil {
		normalized, err = s.normalizeURL(parts[1] != "", parts[2], parts[3])
		if err != nil {
			return s, err
		}
	} else if otherFormat.MatchString(dsn) {
		return s, errors.New("must be only a URL that starts with postgres://, " +
			"or key=value pairs with spaces between them, such as host=HOST user=USER dbname=NAME")
	}
	s.config, err = pq.NewConfig(normalized)
	if err != nil {
		return s, withoutValues(err)
	}
	if hasPasswordInOtherValue(s.config) {
		if parts != nil {
			return s, errors.New("has password= inside another part; " +
				"put ? before the first parameter, and & between them")
		}
		return s, errKeywordsSyntax
	}
	if err := s.applyParameters(dsn); err != nil {
		return s, err
	}
	s.applyDefaults()
	return s, nil
}

// normalizeURL returns the URL in the form that lib/pq reads.
func (s *settings) normalizeURL(jdbc bool, authority, rest string) (string, error) {
	at := strings.LastIndex(authority, "@")
	userinfo, hosts := authority[:at+1], authority[at+1:]
	// net/url takes neither several ports nor a socket's folder as the host.
	hostsInQuery := strings.Contains(hosts, ",") && strings.Contains(hosts, ":") ||
		strings.HasPrefix(strings.ToUpper(hosts), "%2F")
	if hostsInQuery {
		authority = userinfo
	}
	u, err := url.Parse("postgres://" + authority + rest)
	if err != nil {
		return "", errURLSyntax
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return "", errors.New("has parameters that cannot be read; " +
			"put & between them, and percent-encode each ; and % in a value or in the password")
	}
	if err := s.checkStrayAt(u, query, rest); err != nil {
		return "", err
	}
	if hostsInQuery {
		if err := addHosts(query, hosts); err != nil {
			return "", errURLSyntax
		}
	}
	switch modes := slices.Compact(slices.Clone(query["sslmode"])); {
	case len(modes) > 1:
		return "", errors.New("gives sslmode twice; keep one")
	case query.Get("sslmode") == "no-verify": // node-postgres
		query.Set("sslmode", "require")
	case jdbc && len(modes) == 0 && query.Has("ssl") && query.Get("ssl") != "false": // What ssl=true means to JDBC.
		query.Set("sslmode", "verify-full")
	}
	u.RawQuery = query.Encode()
	return u.String(), nil
}

// checkStrayAt finds a password with an unencoded /, ? or #. The host is then
// read from inside the password, and the real @ comes later in the URL.
func (s *settings) checkStrayAt(u *url.URL, query url.Values, rest string) error {
	if strings.Contains(u.Fragment, "@") && !query.Has("password") {
		return errURLSyntax
	}
	freeText := []string{"user", "password", "options", "application_name", "host", "dbname", "passfile"}
	for key, values := range query {
		mayHoldAt := slices.Contains(freeText, key) || strings.HasPrefix(key, "ssl") || u.Path != "" && u.User != nil
		if strings.Contains(key, "@") || !mayHoldAt && strings.Contains(values[0], "@") {
			return errURLSyntax
		}
	}
	path, _, _ := strings.Cut(rest, "?")
	if _, after, found := strings.Cut(path, "@"); found {
		if u.User == nil || strings.ContainsAny(after, "/:.") {
			return errURLSyntax
		}
		s.ambiguous = true
		s.warnings = append(s.warnings, "has an @ in the database's name; if that is not meant, "+encodeAdvice)
	}
	return nil
}

func addHosts(query url.Values, list string) error {
	var hosts, ports []string
	for entry := range strings.SplitSeq(list, ",") {
		host, port, err := net.SplitHostPort(entry)
		if err != nil {
			host = strings.Trim(entry, "[]")
		}
		host, err = url.PathUnescape(host)
		if err != nil {
			return err
		}
		hosts = append(hosts, host)
		ports = append(ports, cmp.Or(port, query.Get("port"), "5432"))
	}
	query.Set("host", strings.Join(hosts, ","))
	query.Set("port", strings.Join(ports, ","))
	return nil
}

// withoutValues rewords an error of lib/pq's parser, which quotes the text at which it stopped.
func withoutValues(err error) error {
	if match := badValue.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("%s has a value that cannot be used%s", match[1], match[2])
	}
	if text, ok := strings.CutPrefix(err.Error(), "pq: "); ok && !strings.Contains(strings.ToLower(text), "password") {
		return errors.New(text)
	}
	return errKeywordsSyntax
}

// hasPasswordInOtherValue finds mistakes such as "user= password=x", where the
// password is parsed as another value, which errors would quote.
func hasPasswordInOtherValue(config pq.Config) bool {
	values := []string{
		config.Host, config.User, config.Database, config.Options, config.SSLRootCert, config.SSLCert, config.SSLKey,
	}
	values = slices.AppendSeq(values, maps.Values(config.Runtime))
	return strings.Contains(strings.ToLower(strings.Join(values, " ")), "password=")
}
