// Package config reads countersign.yaml into plain structs, and remembers the
// line of every key so that any later complaint can point at it. What the
// values mean is package catalog's job.
//
// Fields tagged `json:"-"` stay out of the hash that tells one configuration
// from another: they are secret, or may differ between equal replicas.
package config

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
)

// Config is the whole file.
type Config struct {
	Include          []string            `yaml:"include" json:"-"`
	Listen           string              `yaml:"listen" json:"-"`
	MetricsListen    string              `yaml:"metrics_listen" json:"-"`
	BaseURL          string              `yaml:"base_url" json:"-"`
	DatabaseURL      string              `yaml:"database_url" json:"-"`
	DatabaseFailover string              `yaml:"database_failover" json:"-"`
	DataDir          string              `yaml:"data_dir" json:"-"`
	SecretKey        string              `yaml:"secret_key" json:"-"`
	OIDC             *OIDC               `yaml:"oidc" json:"-"`
	People           map[string][]string `yaml:"people"`
	Roles            Roles               `yaml:"roles"`
	Agents           map[string]Agent    `yaml:"agents"`
	Targets          map[string]Target   `yaml:"targets"`
	Notify           []Channel           `yaml:"notify" json:"-"`
	Tools            map[string]Tool     `yaml:"tools,literal"`
	Caps             map[string]Cap      `yaml:"caps"`
	Tests            []RuleTest          `yaml:"tests,literal" json:"-"`
}

// What a standby holds when it is promoted: perhaps not the latest commits, or all of them.
const FailoverAsynchronous, FailoverSynchronous = "asynchronous", "synchronous"

func (c *Config) setDefaults() {
	c.Listen, c.DataDir, c.DatabaseFailover = "127.0.0.1:8080", "countersign-data", FailoverAsynchronous
}

// OIDC names the provider that people sign in with and that issues tokens.
type OIDC struct {
	Issuer         string        `yaml:"issuer,required"`
	ClientID       string        `yaml:"client_id,required"`
	ClientSecret   string        `yaml:"client_secret"`
	Scopes         []string      `yaml:"scopes"`
	GroupsClaim    string        `yaml:"groups_claim"`
	UserAudiences  []string      `yaml:"user_audiences"`
	AgentAudiences []string      `yaml:"agent_audiences"`
	IdleTimeout    time.Duration `yaml:"idle_timeout"`
	MaxAge         time.Duration `yaml:"max_age"`
}

// DefaultOIDC returns the defaults of the oidc section. Its limits on a sign-in hold for `people` too.
func DefaultOIDC() *OIDC {
	o := &OIDC{}
	o.setDefaults()
	return o
}

func (o *OIDC) setDefaults() {
	o.Scopes, o.GroupsClaim = []string{"openid", "profile", "email"}, "groups"
	o.IdleTimeout, o.MaxAge = 2*time.Hour, 12*time.Hour
}

// Source identifies the settings that say who a person is and which groups they have. It is empty if o is nil.
// Another client may be given other subjects and roles, and another claim holds other groups.
func (o *OIDC) Source() string {
	if o == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(strings.TrimRight(o.Issuer, "/") + "\x00" + o.ClientID + "\x00" + o.GroupsClaim))
	return hex.EncodeToString(sum[:12])
}

// IsIssuer reports whether issuer is the configured one, with or without a trailing slash. o may be nil.
func (o *OIDC) IsIssuer(issuer string) bool {
	return o != nil && strings.TrimRight(issuer, "/") == strings.TrimRight(o.Issuer, "/")
}

// Roles lists, for each role, group names and email:ADDRESS entries.
type Roles struct {
	Approver []string `yaml:"approver"`
	Operator []string `yaml:"operator"`
	Auditor  []string `yaml:"auditor"`
}

// Agent is a program that may submit intents.
type Agent struct {
	Tools       []string `yaml:"tools"`
	Subject     string   `yaml:"subject"`
	ClientID    string   `yaml:"client_id"`
	RequireUser bool     `yaml:"require_user"`
	RequireRun  bool     `yaml:"require_run"`
	Limits      Limits   `yaml:"limits"`
	// Wait is how long an MCP call is held. If it is not given, that depends on the client.
	Wait time.Duration `yaml:"wait,zero" json:"-"`
}

// Limits bounds what one agent can ask for.
type Limits struct {
	RunSteps    int           `yaml:"run_steps"`
	RunDeadline time.Duration `yaml:"run_deadline"`
	Pending     int           `yaml:"pending"`
	PerMinute   int           `yaml:"per_minute"`
}

func (l *Limits) setDefaults() {
	*l = Limits{RunSteps: 100, RunDeadline: 24 * time.Hour, Pending: 200, PerMinute: 600}
}

// Target is a downstream system.
type Target struct {
	// Exactly one of these three is given, and chooses the kind.
	URL      string `yaml:"url"`
	MCP      *MCP   `yaml:"mcp"`
	Postgres string `yaml:"postgres" json:"-"`

	Headers     map[string]string `yaml:"headers" json:"-"`
	OAuth2      *OAuth2           `yaml:"oauth2" json:"-"`
	TLS         TLS               `yaml:"tls" json:"-"`
	Timeout     time.Duration     `yaml:"timeout"`
	Quiet       time.Duration     `yaml:"quiet,zero"`
	Concurrency int               `yaml:"concurrency"`
	RetryBudget RetryBudget       `yaml:"retry_budget"`
	MaxResponse Size              `yaml:"max_response"`
	Outcomes    []Outcome         `yaml:"outcomes"`
}

func (t *Target) setDefaults() {
	t.Timeout, t.Quiet, t.Concurrency, t.MaxResponse = 10*time.Second, 5*time.Minute, 16, 1<<20
}

// MCP is an MCP server: a command to run, or the URL of one that speaks streamable HTTP.
type MCP struct {
	Command []string          `yaml:"command" json:"-"`
	Env     map[string]string `yaml:"env" json:"-"`
	URL     string            `yaml:"url"`
	// Cwd is the folder that a command runs in.
	Cwd string `yaml:"cwd" json:"-"`
	// Shared gives all conversations one process or session, in place of one each.
	Shared bool `yaml:"shared"`
}

// OAuth2 holds client credentials for a target.
type OAuth2 struct {
	TokenURL     string   `yaml:"token_url,required"`
	ClientID     string   `yaml:"client_id,required"`
	ClientSecret string   `yaml:"client_secret"`
	Scopes       []string `yaml:"scopes"`
	// Params are added to the token request.
	Params map[string]string `yaml:"params"`
	// RefreshToken, if set, is exchanged in place of the client's credentials alone.
	RefreshToken string `yaml:"refresh_token"`
}

// TLS names a private CA and a client certificate, as PEM files.
type TLS struct {
	CAFile   string `yaml:"ca_file"`
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// RetryBudget limits a minute's retries to Ratio of its first attempts, plus PerMinute.
type RetryBudget struct {
	Ratio     float64 `yaml:"ratio"`
	PerMinute int     `yaml:"per_minute,zero"`
}

func (b *RetryBudget) setDefaults() { *b = RetryBudget{Ratio: 0.2, PerMinute: 60} }

// Channel is one destination for notifications.
type Channel struct {
	Webhook string `yaml:"webhook"`
	// Secret has two entries while one replaces the other.
	Secret   []string `yaml:"secret"`
	Slack    string   `yaml:"slack"`
	Email    *Email   `yaml:"email"`
	Events   []string `yaml:"events"`
	Tools    []string `yaml:"tools"`
	For      []string `yaml:"for"`
	Summary  bool     `yaml:"summary"`
	Language string   `yaml:"language"`
}

// Email says where mail goes and through which server.
type Email struct {
	SMTP string   `yaml:"smtp,required"`
	From string   `yaml:"from,required"`
	To   []string `yaml:"to,required"`
	TLS  TLS      `yaml:"tls"`
}

// Size is a number of bytes, written as 65536, 64KiB or 1MB.
type Size int64

// Expr is CEL source. It cannot be empty: a blank condition is a mistake, not a permission.
type Expr string
