package mcpjson_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (i imported) wantNoSecret() {
	i.t.Helper()
	if all := i.written + i.report; strings.Contains(all, "hunter2") {
		i.t.Errorf("a secret is in:\n%s", all)
	}
}

func TestOnlyCredentialsUnderEnvBecomeVariables(t *testing.T) {
	result := mustImport(t, `
		"a": {"command": SELF, "args": ["serve"], "env": {"TOKEN": "hunter2-a", "PORT": 8080, "DATABASE_URL": "postgres://me:hunter2@db/shop"}},
		"b": {"command": SELF, "args": ["serve"], "env": {"TOKEN": "hunter2-b", "LOG_LEVEL": "ERROR", "AUTH_MODE": "basic"}}`)
	result.wantNoSecret()
	// Our own DATABASE_URL must not reach a server, and one name cannot stand for two values.
	for name, value := range map[string]string{"TOKEN": "1", "B_TOKEN": "2", "A_DATABASE_URL": "4"} {
		t.Setenv(name, value)
		if !strings.Contains(result.report, "set "+name+" to the value of env.") {
			t.Errorf("nothing says to set %s:\n%s", name, result.report)
		}
	}
	targets := result.compile().Targets
	if !maps.Equal(targets["a"].MCP.Env, map[string]string{"TOKEN": "1", "PORT": "8080", "DATABASE_URL": "4"}) ||
		!maps.Equal(targets["b"].MCP.Env, map[string]string{"TOKEN": "2", "LOG_LEVEL": "ERROR", "AUTH_MODE": "basic"}) {
		t.Errorf("the variables are mixed up in:\n%s", result.written)
	}
}

func TestHeadersAreSentAndNotCopied(t *testing.T) {
	tools := handler(tool("a"))
	url := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	}))
	t.Setenv("MY_TOKEN", "hunter2")
	for value, want := range map[string]string{
		"Bearer hunter2": "${CRM_AUTHORIZATION}", "Bearer ${MY_TOKEN}": "Bearer ${MY_TOKEN}", "Bearer ${env:MY_TOKEN}": "Bearer ${MY_TOKEN}",
		"Bearer ${input:my-token}": "Bearer ${MY_TOKEN}", "Bearer ${NOT_SET_HERE:-hunter2}": "${CRM_AUTHORIZATION}",
	} {
		result := mustImport(t, fmt.Sprintf(`"crm": {"url": %q, "headers": {"Authorization": %q}}`, url, value))
		if result.wantNoSecret(); len(result.Tools) != 1 || !strings.Contains(result.written, fmt.Sprintf("headers: {Authorization: %q}", want)) {
			t.Errorf("%s gives\n%s%s", value, result.written, result.report)
		}
	}
}

func TestSecretsInArgumentsAreNotCopied(t *testing.T) {
	result := mustImport(t, `"db": {"command": SELF, "args": ["serve", "--api-key", "hunter2", "--password=hunter2-b", "postgres://me:hunter2@db/shop",
		"-e", "SECRET=hunter2-c", "-e", "REGION=europe", "--header", "X-Api-Key: hunter2", "ghp_hunter2hunter2", "--root", "/srv/docs", "@scope/server@1.2.3"]}`)
	result.wantNoSecret()
	for _, want := range []string{`"${DB_API_KEY}"`, `"--password=${DB_PASSWORD}"`, `"SECRET=${DB_SECRET}"`, "REGION=europe", "/srv/docs", "@scope/server@1.2.3"} {
		if !strings.Contains(result.written, want) {
			t.Errorf("%s is not in:\n%s%s", want, result.written, result.report)
		}
	}
}

func TestAFolderIsNotTakenForASecret(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "0b0e6f5c-3f0a-4c53-9d6e-7a1f2c3d4e5f")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if result := mustImport(t, fmt.Sprintf(`"files": {"command": SELF, "args": ["serve", %q]}`, folder)); !strings.Contains(result.written, folder) {
		t.Errorf("the folder is not in:\n%s", result.written)
	}
}

func TestASecretInAnAddressIsNotCopied(t *testing.T) {
	url := listen(t, handler(tool("a")))
	for _, rest := range []string{"/mcp?key=hunter2", "/s/hunter2hunter2hunter2/mcp"} {
		result := mustImport(t, fmt.Sprintf(`"crm": {"url": %q}`, url+rest))
		if result.wantNoSecret(); !strings.Contains(result.written, `"${CRM_URL}"`) {
			t.Errorf("%s gives\n%s%s", rest, result.written, result.report)
		}
	}
}

func TestAServersComplaintHasNoSecret(t *testing.T) {
	result := mustImport(t, `"a": {"command": SELF, "args": ["complain", "--token", "hunter2-a"], "env": {"PASSWORD": "hunter2-b"}}`)
	if result.wantNoSecret(); !strings.Contains(result.report, "cannot sign in with") {
		t.Errorf("the report is %q", result.report)
	}
}

func TestAnEditorsWorkspaceFolderIsFilledIn(t *testing.T) {
	project := t.TempDir()
	result := mustImportFile(t, filepath.Join(project, ".vscode", "mcp.json"), `{"servers": {"a": {"command": SELF, "args": ["serve", "${workspaceFolder}/docs"]}}}`)
	if got := result.compile().Targets["a"].MCP.Command; !slices.Equal(got[1:], []string{"serve", project + "/docs"}) {
		t.Errorf("the command is %q", got)
	}
}
