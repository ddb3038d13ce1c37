package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/demo/idp"
	"github.com/countersign/countersign/internal/testing/porttest"
)

// configuration raises only the limits that would cap the load. Every check, the
// event log, the metrics and the usual logging are on.
const configuration = `
listen: %s
metrics_listen: %s
database_url: %q
oidc: {issuer: %q, client_id: countersign, client_secret: secret}
roles: {approver: [leads], operator: [sre]}
agents:
  helper: {tools: [create_ticket], limits: {per_minute: 100000000, pending: 10000}}
targets:
  sink: {url: %q, concurrency: %d}
tools:
  create_ticket:
    description: Open a ticket.
    summary: "Open “{{ params.title }}” in {{ params.queue }}"
    target: sink
    params: {type: object, required: [queue, title], properties: {queue: {type: string}, title: {type: string, maxLength: 120}}}
    resource: "queues/{{ params.queue }}"
    allow: params.queue in ["it", "hr"]
    request: {method: POST, path: /tickets, json: {queue: "{{ params.queue }}", title: "{{ params.title }}", ref: "{{ op.marker }}"}}
    result: {ticket: "{{ item.id }}"}
    idempotency: {header: Idempotency-Key, retention: 24h}
`

// gateway is Countersign, with an agent's key and two people signed in.
type gateway struct {
	*engine
	agent, approver, operator  http.Header
	metrics, csrf, databaseURL string
}

func startCountersign(ctx context.Context, r *rig, flags ...string) (*gateway, error) {
	return startBuild(ctx, r, r.binary, flags...)
}

func startBuild(ctx context.Context, r *rig, binary string, flags ...string) (*gateway, error) {
	return startConfigured(ctx, r, binary, configuration, flags...)
}

// startConfigured takes a configuration that has the blanks of the usual one.
func startConfigured(ctx context.Context, r *rig, binary, template string, flags ...string) (*gateway, error) {
	metricsPort, err := porttest.Free()
	if err != nil {
		return nil, err
	}
	e, databaseURL, err := r.newEngine(ctx)
	if err != nil {
		return nil, err
	}
	g := &gateway{engine: e, metrics: fmt.Sprintf("127.0.0.1:%d", metricsPort), databaseURL: databaseURL}
	e.submit, e.recorded = g.submitOne, `SELECT count(*) FROM operations WHERE state = 'succeeded'`
	if err := g.start(ctx, r, binary, template, flags); err != nil {
		e.stop()
		return nil, err
	}
	return g, nil
}

func (g *gateway) start(ctx context.Context, r *rig, binary, template string, flags []string) error {
	provider, err := idp.Start(idp.Options{
		ClientID: "countersign", ClientSecret: "secret", RedirectURIs: []string{g.url + "/auth/callback"},
		Personas: []idp.Persona{{Subject: "approver", Name: "Approver", Groups: []string{"leads"}}, {Subject: "operator", Name: "Operator", Groups: []string{"sre"}}},
	})
	if err != nil {
		return err
	}
	g.cleanUp = append(g.cleanUp, func() { _ = provider.Close() })
	source := fmt.Sprintf(template, g.address(), g.metrics, g.databaseURL, provider.Issuer(), r.sink.URL, workers)
	key, err := g.serve(ctx, r, binary, source, flags...)
	if err != nil {
		return err
	}
	g.agent = http.Header{"Authorization": {"Bearer " + key}}
	g.operator, _, err = g.signIn("operator")
	if err != nil {
		return err
	}
	g.approver, g.csrf, err = g.signIn("approver")
	return err
}

// serve starts a build of Countersign with a configuration, and returns a key of its agent.
func (e *engine) serve(ctx context.Context, r *rig, binary, source string, flags ...string) (string, error) {
	path := filepath.Join(r.dir, "countersign.yaml")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		return "", err
	}
	if err := e.launch(ctx, r.dir, binary, append([]string{"serve", "--config", path}, flags...)...); err != nil {
		return "", err
	}
	key, err := exec.CommandContext(ctx, binary, "keys", "create", "helper", "--config", path).Output()
	return strings.TrimSpace(string(key)), err
}

var (
	formAction  = regexp.MustCompile(`<form[^>]* action="([^"]*)"`)
	hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]+)" value="([^"]*)"`)
)

// signIn goes through the real code flow.
func (g *gateway) signIn(subject string) (header http.Header, csrf string, err error) {
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	action, fields, err := firstForm(browser.Get(g.url)) //nolint:bodyclose // firstForm closes it.
	if err != nil {
		return nil, "", err
	}
	fields.Set("persona", subject)
	action, fields, err = firstForm(browser.PostForm(action.String(), fields)) //nolint:bodyclose // As above.
	if err != nil {
		return nil, "", err
	}
	header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	for _, cookie := range jar.Cookies(action) {
		header.Add("Cookie", cookie.String())
	}
	return header, fields.Get("csrf"), nil
}

func firstForm(response *http.Response, err error) (*url.URL, url.Values, error) {
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	action, fields := response.Request.URL, url.Values{}
	if match := formAction.FindSubmatch(page); match != nil && err == nil {
		action, err = action.Parse(strings.ReplaceAll(string(match[1]), "&amp;", "&"))
	}
	for _, field := range hiddenField.FindAllSubmatch(page, -1) {
		fields.Set(string(field[1]), string(field[2]))
	}
	return action, fields, err
}

func (g *gateway) submitOne(ctx context.Context, id string) (approve func() error, err error) {
	answer, err := call(ctx, http.MethodPost, g.url+"/v1/operations", intent(id), g.agent)
	if err != nil {
		return nil, err
	}
	var operation struct{ URL, Digest string }
	return func() error {
		_, err := call(ctx, http.MethodPost, operation.URL+"/approve", "csrf="+g.csrf+"&digest="+operation.Digest, g.approver)
		return err
	}, json.Unmarshal(answer, &operation)
}
