package harness

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/countersign/countersign/internal/demo/idp"
	"github.com/countersign/countersign/internal/testing/pgtest"
	"github.com/countersign/countersign/internal/testing/pgtest/migrated"
)

// Values that the default configuration uses.
const (
	ClientID     = "countersign"
	ClientSecret = "client-secret-for-tests"
	UserAudience = "assistant"
	TargetToken  = "target-token-for-tests"
	ConfigFile   = "countersign.yaml"
)

// defaults are appended to a configuration that lacks their key, so its own lines keep their numbers.
var defaults = []string{
	"listen: ${LISTEN}",
	"base_url: ${BASE_URL}",
	"database_url: ${DATABASE_URL}",
	`oidc: {issuer: "${OIDC_ISSUER}", client_id: ` + ClientID + `, client_secret: "${OIDC_CLIENT_SECRET}", user_audiences: [` + UserAudience + `]}`,
	"roles: {approver: [approvers], operator: [operators], auditor: [auditors]}",
	`targets: {helpdesk: {url: "${TARGET_URL}", headers: {Authorization: "Bearer ${TARGET_TOKEN}"}}}`,
}

// System is one deployment: a database, a sign-in provider, a target and any number of replicas.
//
// Its configuration is the test's YAML, plus a default for each of these top-level keys that it lacks:
// listen, base_url, database_url, oidc, roles, and targets (one, named helpdesk). With data_dir, no
// database_url is added. The YAML may use ${NAME} for any name in Env.
type System struct {
	// URL is base_url, and the first replica's address.
	URL string
	// Dir holds the configuration file, and is the working directory of every command.
	Dir    string
	IdP    *idp.Provider //nolint:revive // the usual spelling of "identity provider"
	Target *Target
	// Env is given to each command that starts from now on. It begins with LISTEN, BASE_URL,
	// DATABASE_URL, OIDC_ISSUER, OIDC_CLIENT_SECRET, TARGET_URL and TARGET_TOKEN.
	Env map[string]string
	// Released makes each command that starts from now on run the last release, and not the working tree.
	Released bool
	// Replica is the first replica, once Serve has run.
	Replica *Replica

	t           testing.TB
	databaseURL string
	db          *sqlx.DB
	clockOffset time.Duration
	// silencedOne is set once the test has killed or frozen a replica.
	silencedOne atomic.Bool
}

// Start is New and Serve.
func Start(t testing.TB, config string, more ...idp.Persona) *System {
	t.Helper()
	s := New(t, config, more...)
	s.Serve()
	return s
}

// New prepares a system and starts no replica. Its provider knows this package's personas, and more.
func New(t testing.TB, config string, more ...idp.Persona) *System {
	t.Helper()
	return NewUnder(t, "", config, more...)
}

// NewUnder is New with a path in base_url.
func NewUnder(t testing.TB, basePath, config string, more ...idp.Persona) *System {
	t.Helper()
	return newSystem(t, migrated.URL(t), basePath, config, more)
}

// NewUnmigrated is New with a database that has no tables yet.
func NewUnmigrated(t testing.TB, config string, more ...idp.Persona) *System {
	t.Helper()
	return newSystem(t, pgtest.URL(t), "", config, more)
}

func newSystem(t testing.TB, databaseURL, basePath, config string, more []idp.Persona) *System {
	t.Helper()
	addr := FreeAddr(t)
	s := &System{t: t, URL: "http://" + addr + basePath, Dir: TempDir(t), Target: NewTarget(t), databaseURL: databaseURL}
	s.prepareClock()
	s.IdP = startProvider(t, s.URL, more)
	s.Env = map[string]string{
		"LISTEN": addr, "BASE_URL": s.URL, "DATABASE_URL": s.databaseURL,
		"OIDC_ISSUER": s.IdP.Issuer(), "OIDC_CLIENT_SECRET": ClientSecret,
		"TARGET_URL": s.Target.URL, "TARGET_TOKEN": TargetToken,
	}
	s.Configure(config)
	return s
}

// TempDir is like t.TempDir, but its path is short and other accounts may pass through it. A private
// PostgreSQL needs both.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "cs-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o711))
	return dir
}

// Configure rewrites the configuration file. Running replicas keep the one they started with.
func (s *System) Configure(config string) {
	s.t.Helper()
	has := func(key string) bool { return regexp.MustCompile("(?m)^" + key + ":").MatchString(config) }
	lines := []string{config}
	for _, line := range defaults {
		key, _, _ := strings.Cut(line, ":")
		if !has(key) && (key != "database_url" || !has("data_dir")) {
			lines = append(lines, line)
		}
	}
	must(s.t, os.WriteFile(filepath.Join(s.Dir, ConfigFile), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

// Command starts `countersign ARGS --config FILE`. Follow it with Succeeds or Fails.
func (s *System) Command(args ...string) *Process {
	s.t.Helper()
	return s.spawn(s.Env["LISTEN"], args...)
}

func (s *System) spawn(listen string, args ...string) *Process {
	s.t.Helper()
	var env []string
	for name, value := range s.Env {
		env = append(env, name+"="+value)
	}
	p := newProcess(s.t, s.binary(), s.Dir, append(env, "LISTEN="+listen), slices.Concat(args, []string{"--config", ConfigFile}))
	p.start()
	return p
}

// Key makes a new key for an agent.
func (s *System) Key(agent string) string {
	s.t.Helper()
	return strings.TrimSuffix(s.Command("keys", "create", agent).Succeeds(), "\n")
}

// Agent makes a new key for an agent, and returns a client that uses it.
func (s *System) Agent(name string) *Agent {
	s.t.Helper()
	return NewAgent(s.t, s.URL, s.Key(name))
}

// SignIn takes a new visitor through the sign-in flow.
func (s *System) SignIn(persona idp.Persona) *Visitor {
	s.t.Helper()
	visitor := s.Visitor()
	visitor.SignIn(persona.Subject, "/")
	return visitor
}

// Visitor returns a browser that is not signed in.
func (s *System) Visitor() *Visitor { return NewVisitor(s.t, s.URL) }

// Edit replaces old in a configuration. It panics unless old occurs, so a stale edit cannot pass unseen.
func Edit(config, old, replacement string) string {
	if !strings.Contains(config, old) {
		panic("the configuration does not contain " + old)
	}
	return strings.ReplaceAll(config, old, replacement)
}

// PauseTarget holds every send, so that an approved operation stays queued.
func (s *System) PauseTarget() (resume func()) {
	operator := s.SignIn(Operator)
	press := func(action string) {
		operator.Get("/targets").Form("helpdesk/"+action).Set("comment", "Maintenance.").Submit().Want(http.StatusSeeOther)
	}
	press("pause")
	return func() { press("resume") }
}

// KeyID returns the first column of the first row that `keys list` prints for an agent.
func KeyID(t *testing.T, sys *System, agent string) string {
	t.Helper()
	listed := sys.Command("keys", "list").Succeeds()
	for line := range strings.Lines(listed) {
		if strings.Contains(line, agent) {
			return strings.Fields(line)[0]
		}
	}
	t.Fatalf("no key of %s in:\n%s", agent, listed)
	return ""
}

// TargetProxy passes requests on to the system's target.
func (s *System) TargetProxy() http.Handler {
	target, _ := url.Parse(s.Target.URL)
	return httputil.NewSingleHostReverseProxy(target)
}
