package pg

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/lib/pq"
)

// lib/pq sends each parameter that it does not know to the server, as a setting,
// and the server then refuses the connection. These tables cover the parameters
// of other clients. Their names are in lower case, without underscores.
var (
	// ignored parameters tune another client's sockets, pool or caches.
	ignored = strings.Fields(`
		keepalives keepalivesidle keepalivesinterval keepalivescount tcpusertimeout sslcompression gsslib gssdelegation
		connectionlimit pooltimeout sockettimeout statementcachesize maxconnectionlifetime maxidleconnectionlifetime
		poolmaxconns poolminconns poolmaxconnlifetime poolmaxconnidletime poolhealthcheckperiod
		defaultqueryexecmode statementcachecapacity
		preparethreshold preparedstatementcachequeries preferquerymode tcpkeepalive logintimeout connecttimeout
		rewritebatchedinserts stringtype assumeminserverversion defaultrowfetchsize sslrenegotiationlimit
		supa workaround uselibpqcompat serverversion charset encoding pool reconnect`)

	// serverSettings are common enough in URLs to be passed on without a warning.
	serverSettings = strings.Fields(`searchpath timezone statementtimeout locktimeout idleintransactionsessiontimeout
		workmem role extrafloatdigits synchronouscommit defaulttransactionreadonly`)

	// unsupportedSecurity parameters ask for a protection that lib/pq lacks. Only their harmless values are accepted.
	unsupportedSecurity = map[string]struct{ harmless, remedy string }{
		"channelbinding": {"disable prefer", verifyInstead},
		"gssencmode":     {"disable prefer", verifyInstead},
		"requireauth":    {"", verifyInstead},
		"sslfactory":     {"org.postgresql.ssl.nonvalidatingfactory", verifyInstead},
		"sslcertmode":    {"allow", "remove it, and name any client certificate with sslcert and sslkey"},
		"sslidentity":    {"", "name the client certificate as PEM files, with sslcert and sslkey"},
		"sslpassword":    {"", "remove it, and give sslkey a key that is not encrypted"},
		"sslcrl":         {"", "remove it if you can do without revocation lists"},
		"sslcrldir":      {"", "remove it if you can do without revocation lists"},
		"requirepeer":    {"", "remove it, and protect the socket's folder by its permissions"},
	}
)

const verifyInstead = "remove it, and authenticate the server with sslmode=verify-full " +
	"(and sslrootcert, if its CA is private)"

// applyParameters handles what lib/pq left in Runtime. Only server settings stay there.
func (s *settings) applyParameters(dsn string) error {
	var unknown []string
	for _, key := range slices.Sorted(maps.Keys(s.config.Runtime)) {
		name, value := strings.ToLower(strings.ReplaceAll(key, "_", "")), s.config.Runtime[key]
		handled, err := s.applyParameter(name, value)
		switch {
		case err != nil:
			return fmt.Errorf("%s %w", key, err)
		case handled:
			delete(s.config.Runtime, key)
		case !slices.Contains(serverSettings, name):
			unknown = append(unknown, key)
		}
	}
	if slices.ContainsFunc(unknown, func(key string) bool { return followsPassword(dsn, key) }) {
		s.ambiguous = true
		s.warnings = append(s.warnings, "has an unknown parameter right after the password; "+
			"remove it or, if it is part of the password, quote or percent-encode that")
		return nil
	}
	for _, key := range unknown {
		s.warnings = append(s.warnings,
			key+" is not a connection parameter, so it is sent to PostgreSQL as a setting; remove it unless it is one")
	}
	return nil
}

func (s *settings) applyParameter(name, value string) (handled bool, err error) {
	lower := strings.ToLower(value)
	on := !slices.Contains([]string{"false", "0", "off", "no", "disable"}, lower)
	switch unsupported, isUnsupported := unsupportedSecurity[name]; {
	case slices.Contains(ignored, name), isUnsupported && slices.Contains(strings.Fields(unsupported.harmless), lower):
	case isUnsupported:
		return false, errors.New("asks for a protection that Countersign's PostgreSQL driver lacks; " +
			unsupported.remedy)
	case name == "pgbouncer":
		s.pooled = on
	case name == "applicationname":
		s.config.ApplicationName = value
	case name == "targetservertype" && slices.Contains([]string{"primary", "master"}, lower):
		s.config.TargetSessionAttrs = pq.TargetSessionAttrsPrimary
	case name == "schema" && value == "public", name == "currentschema" && value == "public":
		// The default, which PgBouncer would refuse to set.
	case name == "schema":
		s.config.Runtime["search_path"] = pq.QuoteIdentifier(value)
	case name == "currentschema":
		s.config.Runtime["search_path"] = value
	case name == "sslaccept" && lower == "accept_invalid_certs":
		s.config.SSLMode = cmp.Or(s.config.SSLMode, pq.SSLModeRequire)
	case name == "sslaccept", name == "ssl" && strings.HasPrefix(lower, "verify"):
		err = s.requireTLS(pq.SSLModeVerifyFull)
	case name == "ssl" && !on:
		s.config.SSLMode = cmp.Or(s.config.SSLMode, pq.SSLModeDisable)
	case name == "requiressl" && !on:
	case name == "ssl", name == "requiressl":
		err = s.requireTLS(pq.SSLModeRequire)
	case strings.HasPrefix(name, "ssl"), strings.HasPrefix(name, "tls"):
		return false, errors.New("is not a TLS parameter that Countersign knows; " +
			"use sslmode, sslrootcert, sslcert and sslkey, in lower case")
	default:
		return false, nil
	}
	return true, err
}

// requireTLS raises sslmode to at least mode.
func (s *settings) requireTLS(mode pq.SSLMode) error {
	switch current := s.config.SSLMode; {
	case current == pq.SSLModeDisable:
		return errors.New("asks for TLS, which sslmode=disable or a unix socket rules out; remove one of them")
	case mode == pq.SSLModeVerifyFull, current == "" && !onLoopback(s.config):
		s.config.SSLMode = pq.SSLModeVerifyFull
	case current != pq.SSLModeVerifyFull && current != pq.SSLModeVerifyCA:
		s.config.SSLMode = mode
	}
	return nil
}

// followsPassword reports whether key may be the end of a password that holds a space or an &.
func followsPassword(dsn, key string) bool {
	found, _ := regexp.MatchString(`password\s*=\s*[^\s&]*([\s&]+[^\s&=]*)*?[\s&]+`+regexp.QuoteMeta(key)+`\s*=`, dsn)
	return found
}

func (s *settings) applyDefaults() {
	c := &s.config
	// One message carries a statement and its parameters, so that a pooler
	// cannot put the two halves on different servers.
	c.BinaryParameters = true
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, statementTimeout)
	c.ApplicationName = cmp.Or(c.ApplicationName, "countersign")
	// With no sslmode, lib/pq gives the password to any certificate, and libpq even to a server
	// that has none. We allow either only where no network lies in between.
	if c.SSLMode == "" && !onLoopback(*c) {
		c.SSLMode = pq.SSLModeVerifyFull
	}
	// lib/pq would go without the check if the CA's file is missing.
	if c.SSLRootCert != "" && (c.SSLMode == "" || c.SSLMode == pq.SSLModeRequire) {
		c.SSLMode = pq.SSLModeVerifyCA
	}
	if c.SSLMode == "" && c.SSLCert == "" {
		c.SSLMode = pq.SSLModePrefer
	}
	if c.SSLRootCert != "" && c.SSLRootCert != "system" && !c.SSLInline && c.SSLMode != pq.SSLModeDisable {
		if _, err := os.Stat(c.SSLRootCert); err != nil {
			s.warnings = append(s.warnings, "sslrootcert names a file that cannot be read, "+
				"so the server's certificate cannot be checked; correct its path")
		}
	}
}

// onLoopback reports whether every host is this machine.
func onLoopback(c pq.Config) bool {
	isRemote := func(server pq.ConfigMultihost) bool {
		if server.Hostaddr.IsValid() {
			return !server.Hostaddr.IsLoopback()
		}
		return server.Host != "localhost" && !net.ParseIP(server.Host).IsLoopback()
	}
	return !isRemote(pq.ConfigMultihost{Host: c.Host, Hostaddr: c.Hostaddr}) && !slices.ContainsFunc(c.Multi, isRemote)
}
