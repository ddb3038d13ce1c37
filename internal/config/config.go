// Package config reads countersign.yaml into plain structs, and remembers the
// line of every key so that any later complaint can point at it. What the
// values mean is package catalog's job.
//
// Fields tagged `json:"-"` stay out of the hash that tells one configuration
// from another: they are secret, or may differ between equal replicas.
package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

type Config struct {
	Include          []string            `yaml:"include" json:"-"`
	Listen           string              `yaml:"listen" json:"-" default:"127.0.0.1:8080"`
	MetricsListen    string              `yaml:"metrics_listen" json:"-"`
	BaseURL          string              `yaml:"base_url" json:"-"`
	DatabaseURL      string              `yaml:"database_url" json:"-"`
	DatabaseFailover string              `yaml:"database_failover" json:"-" default:"asynchronous"`
	DataDir          string              `yaml:"data_dir" json:"-" default:"countersign-data"`
	SecretKey        string              `yaml:"secret_key" json:"-"`
	OIDC             *OIDC               `yaml:"oidc" json:"-"`
	SignIn           *SignIn             `yaml:"sign_in_by_link" json:"-"`
	People           map[string][]string `yaml:"people"`
	Roles            Roles               `yaml:"roles"`
	Agents           map[string]Agent    `yaml:"agents"`
	Targets          map[string]Target   `yaml:"targets"`
	Notify           []Channel           `yaml:"notify" json:"-"`
	Tools            map[string]Tool     `yaml:"tools,literal"`
	Refine           Refinements         `yaml:"refine,literal" json:"-"`
	Caps             map[string]Cap      `yaml:"caps"`
	Tests            []RuleTest          `yaml:"tests,literal" json:"-"`
}

// What a standby holds when it is promoted: perhaps not the latest commits, or all of them.
const FailoverAsynchronous, FailoverSynchronous = "asynchronous", "synchronous"

// OIDC names the provider that people sign in with and that issues tokens.
type OIDC struct {
	Issuer         string        `yaml:"issuer,required"`
	ClientID       string        `yaml:"client_id,required"`
	ClientSecret   string        `yaml:"client_secret"`
	Scopes         []string      `yaml:"scopes" default:"openid profile email"`
	GroupsClaim    string        `yaml:"groups_claim" default:"groups"`
	UserAudiences  []string      `yaml:"user_audiences"`
	AgentAudiences []string      `yaml:"agent_audiences"`
	IdleTimeout    time.Duration `yaml:"idle_timeout" default:"2h"`
	MaxAge         time.Duration `yaml:"max_age" default:"12h"`
}

// SignIn says how long a sign-in lasts.
type SignIn struct {
	IdleTimeout time.Duration `yaml:"idle_timeout" default:"2h"`
	MaxAge      time.Duration `yaml:"max_age" default:"12h"`
}

// SignInLimits returns the limits of a sign-in at the provider, and of one by a link.
func (c *Config) SignInLimits() (atProvider, byLink SignIn) {
	oidc := cmp.Or(c.OIDC, DefaultOIDC())
	atProvider = SignIn{IdleTimeout: oidc.IdleTimeout, MaxAge: oidc.MaxAge}
	return atProvider, *cmp.Or(c.SignIn, &atProvider)
}

// DefaultOIDC returns the defaults of the oidc section.
func DefaultOIDC() *OIDC { return defaults[OIDC]() }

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

type Agent struct {
	Tools       []string `yaml:"tools"`
	Subject     string   `yaml:"subject"`
	ClientID    string   `yaml:"client_id"`
	RequireUser bool     `yaml:"require_user"`
	RequireRun  bool     `yaml:"require_run"`
	// PersonalKeys lists the groups and email:ADDRESS entries who may make themselves a key of this agent's.
	PersonalKeys []string `yaml:"personal_keys" json:",omitempty"`
	Limits       Limits   `yaml:"limits"`
	// Wait is how long an MCP call is held. If it is not given, that depends on the client.
	Wait time.Duration `yaml:"wait,zero" json:"-"`
}

// Limits bounds what one agent can ask for.
type Limits struct {
	RunSteps    int           `yaml:"run_steps" default:"100"`
	RunDeadline time.Duration `yaml:"run_deadline" default:"24h"`
	Pending     int           `yaml:"pending" default:"200"`
	PerMinute   int           `yaml:"per_minute" default:"600"`
}

type Target struct {
	// Exactly one of these three is given, and chooses the kind.
	URL      string `yaml:"url"`
	MCP      *MCP   `yaml:"mcp"`
	Postgres string `yaml:"postgres" json:"-"`

	Headers     map[string]string `yaml:"headers" json:"-"`
	OAuth2      *OAuth2           `yaml:"oauth2" json:"-"`
	Connect     *Connect          `yaml:"connect" json:"-"`
	TLS         TLS               `yaml:"tls" json:"-"`
	Timeout     time.Duration     `yaml:"timeout" default:"10s"`
	Quiet       time.Duration     `yaml:"quiet,zero" default:"5m"`
	Concurrency int               `yaml:"concurrency" default:"16"`
	RetryBudget RetryBudget       `yaml:"retry_budget"`
	MaxResponse Size              `yaml:"max_response" default:"1MiB"`
	Outcomes    []Outcome         `yaml:"outcomes"`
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

// Connect says that people sign in to a target with OAuth. An MCP server says for itself where and how.
type Connect struct {
	// As is ConnectAsUser or ConnectAsShared.
	As           string   `yaml:"as,required"`
	AuthorizeURL string   `yaml:"authorize_url"`
	TokenURL     string   `yaml:"token_url"`
	ClientID     string   `yaml:"client_id"`
	ClientSecret string   `yaml:"client_secret"`
	Scopes       []string `yaml:"scopes"`
}

// Whose account a call uses: that of the person for whom its agent acts, or one that an operator has connected for all.
const ConnectAsUser, ConnectAsShared = "user", "shared"

// TLS names a private CA and a client certificate, as PEM files.
type TLS struct {
	CAFile   string `yaml:"ca_file"`
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// RetryBudget limits a minute's retries to Ratio of its first attempts, plus PerMinute.
type RetryBudget struct {
	Ratio     float64 `yaml:"ratio" default:"0.2"`
	PerMinute int     `yaml:"per_minute,zero" default:"60"`
}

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

type Email struct {
	SMTP string   `yaml:"smtp,required"`
	From string   `yaml:"from,required"`
	To   []string `yaml:"to,required"`
	TLS  TLS      `yaml:"tls"`
}

// Cap limits what some tools' operations may add up to within a period.
type Cap struct {
	Tools []string `yaml:"tools,required"`
	// Sum is what one operation counts for, By names the total that it counts towards, and When says whether it counts.
	Sum  Expr          `yaml:"sum"`
	By   Expr          `yaml:"by"`
	When Expr          `yaml:"when"`
	Max  Amount        `yaml:"max,required"`
	Per  time.Duration `yaml:"per,required"`
	// Then is CapApproves or CapRefuses.
	Then string `yaml:"then" default:"approve"`
}

// What a cap does with an operation that would exceed it.
const (
	CapApproves = "approve"
	CapRefuses  = "refuse"
)

// Amount is an exact decimal number that is not negative.
type Amount = decimal.Decimal

// RuleTest is a call, and what the rules must make of it.
type RuleTest struct {
	Name   string         `yaml:"name"`
	Tool   string         `yaml:"tool,required"`
	Params map[string]any `yaml:"params"`
	Agent  string         `yaml:"agent"`
	// User is a verified address, or a token's claims.
	User   any `yaml:"user"`
	Object any `yaml:"object"`
	// Used says how much of each cap other operations have taken.
	Used map[string]Amount `yaml:"used"`
	// Trail names the tools that have replied before.
	Trail  []string    `yaml:"trail" json:",omitempty"`
	Expect Expectation `yaml:"expect,required"`
}

// Expectation has either Approvals, perhaps with From, or Refused.
type Expectation struct {
	Approvals *int     `yaml:"approvals,zero"`
	From      []string `yaml:"from"`
	Refused   string   `yaml:"refused"`
}

// Size is a number of bytes, written as 65536, 64KiB or 1MB.
type Size int64

// Expr is CEL source. It cannot be empty: a blank condition is a mistake, not a permission.
type Expr string
