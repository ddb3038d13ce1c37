package writes_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// rotatingProvider accepts each refresh token once. Its access tokens are too brief to be used twice.
type rotatingProvider struct {
	url string

	mu sync.Mutex
	// good is the one refresh token that it accepts.
	good                   string
	asked, issued, refused int
}

func startRotatingProvider(t *testing.T) *rotatingProvider {
	p := &rotatingProvider{good: "configured-refresh"}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *rotatingProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked++
	w.Header().Set("Content-Type", "application/json")
	if r.FormValue("refresh_token") != p.good {
		p.refused++
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": "%s is spent"}`, r.FormValue("refresh_token"))
		return
	}
	p.issued++
	p.good = fmt.Sprint("rotated-refresh-", p.issued)
	fmt.Fprintf(w, `{"access_token": "brief-access-%d", "refresh_token": %q, "expires_in": 1}`, p.issued, p.good)
}

func (p *rotatingProvider) counts() (asked, refused int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.asked, p.refused
}

// reissue is a person getting a new refresh token by hand.
func (p *rotatingProvider) reissue(token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.good = token
}

func (p *rotatingProvider) config() string {
	return `
agents: {helper: {tools: ["*"]}}
targets:
  helpdesk:
    url: ${TARGET_URL}
    oauth2: {token_url: "` + p.url + `", client_id: us, refresh_token: configured-refresh}
tools:
  note:
    description: Note.
    target: helpdesk
    params: {}
    approval: [{count: 0}]
    request: {path: /tickets, json: {ref: "{{ op.marker }}"}}
    lookup: {request: {path: /tickets}, items: response.json, match: item.ref == op.marker}
`
}

func writeNote(agent *harness.Agent, id string) {
	agent.Create(id, "note", harness.Params{})
	agent.Await(id, "succeeded")
}

func awaitLog(t *testing.T, replica *harness.Replica, phrase string) {
	t.Helper()
	harness.Eventually(t, "the log to say "+phrase, func() bool { return strings.Contains(replica.Log(), phrase) })
}

func TestRotatedRefreshTokenSurvivesADrillAReloadARestartAndTwoReplicas(t *testing.T) {
	t.Parallel()
	provider := startRotatingProvider(t)
	sys := harness.New(t, provider.config())
	sys.Command("drill", "note", "--yes").Succeeds()
	sys.Serve()
	agent := sys.Agent("helper")
	writeNote(agent, "first")
	sys.Reload(strings.ReplaceAll(provider.config(), "Note.", "Reworded."))
	writeNote(agent, "reloaded")
	sys.Restart()
	writeNote(agent, "restarted")
	replicas := []*harness.Replica{sys.Replica, sys.AddReplica()}
	harness.AtOnce(12, func(i int) *harness.Reply {
		return agent.On(replicas[i%2]).Submit(fmt.Sprint("both-", i), "note", harness.Params{})
	})
	for i := range 12 {
		agent.Await(fmt.Sprint("both-", i), "succeeded")
	}

	sys.Target.Expect(16, 16)
	if _, refused := provider.counts(); refused > 0 {
		t.Errorf("%d spent tokens were offered", refused)
	}
	said := replicas[0].Log() + replicas[1].Log() + sys.Command("audit", "export").Succeeds()
	for _, token := range []string{"configured-refresh", "rotated-refresh", "brief-access"} {
		if sys.Stores(token) || strings.Contains(said, token) {
			t.Errorf("%s is in the database, a log or the export", token)
		}
	}
	if key, err := os.Stat(filepath.Join(sys.Dir, "countersign-data", "secret_key")); err != nil || key.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v (%v)", key, err)
	}
}

func TestSpentTokenOrAnotherKeyMakesWritesWaitForTheRemedy(t *testing.T) {
	t.Parallel()
	provider := startRotatingProvider(t)
	sys := harness.Start(t, provider.config())
	agent := sys.Agent("helper")
	writeNote(agent, "before")
	sys.Tamper(`CREATE TABLE backup AS SELECT sealed, obtained_at FROM tokens`)
	restore := func() { sys.Tamper(`UPDATE tokens SET (sealed, obtained_at) = (SELECT * FROM backup)`) }
	writeNote(agent, "after")
	restore()
	writeNote(agent, "remembered") // A replica that ran through the restore still has the good token.

	sys.Replica.Stop()
	restore()
	sys.Restart()
	agent.Create("spent", "note", harness.Params{})
	awaitLog(t, sys.Replica, "put a new one in oauth2.refresh_token and reload")
	provider.reissue("second-refresh")
	renewed := harness.Edit(provider.config(), "configured-refresh", "second-refresh")
	sys.Reload(renewed)
	agent.Await("spent", "succeeded")

	asked, _ := provider.counts()
	otherKey := "secret_key: " + strings.Repeat("k", 32) + "\n"
	sys.Reconfigure(renewed + otherKey)
	awaitLog(t, sys.Replica, "under another secret_key")
	agent.Create("locked-out", "note", harness.Params{})
	awaitLog(t, sys.Replica, "a target is unreachable")
	if now, _ := provider.counts(); now != asked {
		t.Error("a replica with another key asked the provider")
	}
	sys.Command("tokens", "forget").Succeeds()
	provider.reissue("third-refresh")
	sys.Reload(harness.Edit(renewed, "second-refresh", "third-refresh") + otherKey)
	agent.Await("locked-out", "succeeded")
	sys.Target.Expect(5, 5)
}

func TestNoKeyIsMadeWhileNoTokenIsStored(t *testing.T) {
	t.Parallel()
	provider := startRotatingProvider(t)
	plain := harness.Edit(provider.config(), "    oauth2:", "    # oauth2:") + "database_url: ${DATABASE_URL}\ndata_dir: " + harness.ConfigFile + "/data\n"
	sys := harness.Start(t, plain) // Nothing can be made under a file.
	agent := sys.Agent("helper")
	writeNote(agent, "plain")
	if strings.Contains(sys.Replica.Log(), "secret_key") {
		t.Errorf("a key was missed: %s", sys.Replica.Log())
	}

	sys.Reload(harness.Edit(plain, "# oauth2:", "oauth2:"))
	agent.Create("waits", "note", harness.Params{})
	awaitLog(t, sys.Replica, "set secret_key, or a data_dir that can be written")
	if asked, _ := provider.counts(); asked > 0 {
		t.Error("the token was spent, although its successor could not be stored")
	}
	sys.Target.Expect(1, 1)
}
