// Package mcptarget is the kind of target that is an MCP server. It renders a
// tool's calls, exchanges them through package mcpconn, and says what the replies
// mean. Rules see a reply as it came; all that leaves this package has the
// target's credentials redacted.
package mcptarget

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/outbound"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
	"github.com/countersign/countersign/internal/tokens"
)

// A target that gives no limits of its own gets these. Real servers run builds, and return screenshots.
const (
	DefaultTimeout     = 10 * time.Minute
	DefaultMaxResponse = 16 << 20
)

// These bound a target's sessions. A child process costs far more than a session at a remote server.
const maxProcesses, maxRemoteSessions = 32, 1000

// Settings are a target's, with what the catalog has made of them. Their paths are absolute.
type Settings struct {
	config.Target
	Name string
	// Program is the first word of a command.
	Program string
	// Cwd is where a command runs. If it is empty, each owner of sessions gets a folder under OwnFolders.
	Cwd, OwnFolders string
	// Endpoint and TLSConfig are for a server with a URL.
	Endpoint  *url.URL
	TLSConfig *tls.Config
	// Secrets are values, beyond the credentials that show in the settings above, which Redact must hide.
	Secrets []string
}

// Client is a target.Client for an MCP server.
type Client struct {
	replies target.Replies
	// newConn returns a connection that has not started yet, for the sessions of that owner.
	newConn func(owner string) *mcpconn.Conn
	// pool is nil if the server is shared.
	pool *pool
	// common takes the calls that have no session. If the server is shared, it takes all.
	common *mcpconn.Conn
	// http is nil for a server that we run.
	http *outbound.Client
}

var (
	_ target.Client   = (*Client)(nil)
	_ target.Stateful = (*Client)(nil)
)

// New returns the client of a target. It starts nothing until it is first used.
func New(s Settings) *Client {
	c := &Client{replies: target.Replies{Target: s.Name, MaxResponse: int(s.MaxResponse)}}
	limits := mcpconn.Limits{Timeout: s.Timeout, Quiet: s.Quiet, MaxReply: int(s.MaxResponse)}
	maxSessions := maxProcesses
	if len(s.MCP.Command) > 0 {
		c.replies.Redact = outbound.Redactor(append(credentialsOf(s.command(noOwner)), s.Secrets...))
		c.newConn = func(owner string) *mcpconn.Conn { return mcpconn.OverStdio(s.command(owner), limits, c.Redact) }
	} else {
		secrets := append(credential.In("", s.Endpoint.String()), s.Secrets...)
		c.http = outbound.New(s.Target, s.Endpoint, s.TLSConfig, secrets)
		c.replies.Redact = c.http.Redact
		remote := &mcpconn.Remote{Limits: limits, Client: c.http, URL: s.Endpoint.String()}
		c.newConn = func(string) *mcpconn.Conn { return remote.NewConn() }
		maxSessions = maxRemoteSessions
	}
	if s.MCP.Shared {
		c.common = c.newConn(sharedOwner)
	} else {
		c.common = c.newConn(noOwner)
		c.pool = newPool(maxSessions, c.newConn)
	}
	return c
}

// UseTokens gives the client of a remote server the store that oauth2.refresh_token needs.
func (c *Client) UseTokens(store *tokens.Store) { c.http.UseTokens(store) }

// Sessions returns nil if the server is shared.
func (c *Client) Sessions() target.SessionPool {
	if c.pool == nil {
		return nil
	}
	return c.pool
}

// MayBeWriting looks at all of the server's processes.
func (c *Client) MayBeWriting() bool {
	return c.common.MayBeWriting() || c.pool != nil && c.pool.hasAny((*mcpconn.Conn).MayBeWriting)
}

// callTool makes a call within its session.
func (c *Client) callTool(ctx context.Context, session target.Session, call mcpconn.Call) (mcpconn.Reply, error) {
	if c.pool == nil || session.ID == "" {
		return c.common.CallTool(ctx, call)
	}
	conn, release, err := c.pool.use(session)
	if err != nil {
		return mcpconn.Reply{}, &mcpconn.NotSentError{Cause: err}
	}
	defer release()
	reply, err := conn.CallTool(ctx, call)
	notSent, _ := errors.AsType[*mcpconn.NotSentError](err)
	if errors.Is(err, mcpconn.ErrDidNotStart) && c.isRunning() { // An outage would hold up the sessions that work.
		const advice = "it does run for another conversation, so if it can run only once, set mcp.shared"
		return reply, &mcpconn.NotSentError{Cause: fmt.Errorf("%w; %s", notSent.Cause, advice)}
	}
	return reply, err
}

// isRunning reports whether some process of a server that we run is up.
func (c *Client) isRunning() bool {
	return c.http == nil && (c.common.IsConnected() || c.pool != nil && c.pool.hasAny((*mcpconn.Conn).IsConnected))
}

// Probe shakes hands with the server in a session of its own, and ends that session. It calls no tool.
// It starts no process beside one that is up, since some servers can run only once.
func (c *Client) Probe(ctx context.Context) target.Signal {
	if c.isRunning() {
		return target.Signal{}
	}
	if c.http != nil {
		if err := c.http.Probe(ctx); err != nil {
			return c.failureSignal(mcpconn.NotSentOverHTTP(err))
		}
	}
	conn := c.newConn(noOwner)
	defer conn.Close()
	return c.failureSignal(conn.Connect(ctx))
}

// Redact hides the target's credentials in text.
func (c *Client) Redact(text string) string { return c.replies.Redact(text) }

// Close ends all sessions, and the servers that we started. It waits, for the quiet time at most, for any
// server that is still busy with a write.
func (c *Client) Close() {
	if c.pool != nil {
		c.pool.close()
	}
	c.common.Close()
	if c.http != nil {
		c.http.Close()
	}
}

// failureSignal is the Signal of an exchange that got no MCP reply.
func (c *Client) failureSignal(err error) target.Signal {
	if notSent, ok := errors.AsType[*mcpconn.NotSentError](err); ok {
		if notSent.IsOutage {
			return target.Signal{Outage: c.describe(notSent.Cause)}
		}
		return target.Signal{}
	}
	if status, ok := errors.AsType[*mcpconn.StatusError](err); ok {
		return target.Signal{Reached: true, Throttle: status.RetryAfter}
	}
	return target.Signal{Reached: errors.Is(err, target.ErrReplyTooLarge)}
}

// describe puts an error on one redacted line.
func (c *Client) describe(err error) string {
	return strings.ReplaceAll(c.replies.Excerpt(err.Error()), "\n", "; ")
}
