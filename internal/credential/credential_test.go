package credential_test

import (
	"slices"
	"testing"

	"github.com/countersign/countersign/internal/credential"
)

const (
	random = "q7Lw2ZrT9xKd4VbN8mYc1HsE"
	uuid   = "0b0e6f5c-3f0a-4c53-9d6e-7a1f2c3d4e5f"
	digest = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
)

func TestOrdinaryValuesHoldNoCredential(t *testing.T) {
	for _, c := range [][2]string{
		{"NODE_ENV", "production"},
		{"LOG_LEVEL", "ERROR"},
		{"JIRA_URL", "https://tracker.example.com/projects/customer-onboarding-2026/board?view=everything-assigned"},
		{"AUTHOR_NAME", "Margaret"},
		{"GIT_AUTHOR", "Margaret"},
		{"KEYBOARD", "dvorak-programmer"},
		{"MONKEY", "capuchin"},
		{"MAX_TOKENS", "100000"},
		{"OPENAI_MAX_OUTPUT_TOKENS", "100000"},
		{"TOKENIZER", "cl100k_base"},
		{"AUTH_MODE", "basic"},
		{"AUTH", "oauth2"},
		{"SESSION_DIR", "sessions"},
		{"TOKEN_URL", "https://auth:8443/oauth/token"},
		{"JIRA_PROJECT_KEY", "PLATFORM"},
		{"GOOGLE_APPLICATION_CREDENTIALS", "/etc/google/account.json"},
		{"MODEL", "claude-3-5-sonnet-20241022"},
		{"CLUSTER", "e2e-k8s-v1beta1-cluster-west"},
		{"REPORT", "QuarterlyReportArchive2024"},
		{"AZURE_TENANT_ID", uuid},
		{"SUPABASE_URL", "https://a1b2c3d4e5f6g7h8i9j0k1.supabase.co"},
		{"DATABASE_URL", "postgres://shop@db.internal:5432/shop?sslmode=require"},
		{"X-GitHub-Api-Version", "2022-11-28"},
		{"Stripe-Account", "acct_1032D82eZvKYlo2C"},
		{"--no-auth", "production"},
		{"", "--tenant-id=" + uuid},
		{"", "/tmp/" + uuid},
		{"", "ghcr.io/acme/auth:latest"},
		{"", "ghcr.io/acme/server@sha256:" + digest},
		{"", "sha256:" + digest},
		{"", "git+https://github.com/acme/server@" + digest[:40]},
		{"", "@modelcontextprotocol/server-filesystem@2026.8.31"},
		{"-e", "GITHUB_PERSONAL_ACCESS_TOKEN"},
	} {
		if found := credential.In(c[0], c[1]); len(found) > 0 {
			t.Errorf("%s=%s has the credentials %q", c[0], c[1], found)
		}
		if kept := credential.Without(c[0], c[1]); kept != c[1] {
			t.Errorf("of %s=%s, only %q is kept", c[0], c[1], kept)
		}
	}
}

func TestCredentialsAreFoundByNameShapeAndPlace(t *testing.T) {
	for _, c := range []struct{ name, value, secret, kept string }{
		{"API_KEY", "hunter2", "hunter2", ""},
		{"PGPASSWORD", "123456", "123456", ""},
		{"clientSecret", "two long words", "two long words", ""},
		{"GITHUB_TOKEN_2", "hunter2", "hunter2", ""},
		{"DB_PASS", "/hunter2", "/hunter2", ""},
		{"X-Session-Id", "hunter2", "hunter2", ""},
		{"Authorization", "Bearer hunter2", "hunter2", ""},
		{"Authorization", "Basic YXBpOmh1bnRlcjI=", "hunter2", ""},
		{"Cookie", "theme=dark; sid=hunter2", "hunter2", ""},
		{"--token", "hunter2", "hunter2", ""},
		{"", "--api-key=hunter2", "hunter2", "--api-key="},
		{"", "--env=TOKEN=hunter2", "hunter2", "--env=TOKEN="},
		{"--header", "Authorization: Bearer hunter2", "hunter2", "Authorization: "},
		{"-c", "/usr/bin/server --token hunter2 --quiet", "hunter2", "/usr/bin/server --token  --quiet"},
		{"HEADERS", `{"X-Api-Key": "hunter2", "Version": "3"}`, "hunter2", `{"X-Api-Key": "", "Version": "3"}`},
		{"DSN", "postgres://me:hunter%402@db/shop", "hunter@2", "postgres://me:@db/shop"},
		{"", "--dsn=redis://:hunter2@cache", "hunter2", "--dsn=redis://:@cache"},
		{"DSN", "me:hunter2@tcp(db)/shop", "hunter2", "me:@tcp(db)/shop"},
		{"DSN", "password=hunter2 host=db", "hunter2", "password= host=db"},
		{"DSN", "Server=db;Pwd=hunter2;Database=shop", "hunter2", "Server=db;Pwd=;Database=shop"},
		{"URL", "https://a.example/mcp?team=blue&key=hunter2", "hunter2", "https://a.example/mcp?team=blue&key="},
		{"HOOK", "https://a.example/services/" + random, random, "https://a.example/services/"},
		{"SENTRY", "https://" + random + "@a.example/7", random, "https://@a.example/7"},
		{"GH", "ghp_hunter2hunter2", "ghp_hunter2hunter2", ""},
		{"AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE", "AKIAIOSFODNN7EXAMPLE", ""},
		{"AWS", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", ""},
		{"X-Custom", random, random, ""},
		{"", uuid, uuid, uuid},
	} {
		if found := credential.In(c.name, c.value); !slices.Contains(found, c.secret) {
			t.Errorf("%s=%s has the credentials %q, want %q", c.name, c.value, found, c.secret)
		}
		if kept := credential.Without(c.name, c.value); kept != c.kept {
			t.Errorf("of %s=%s, %q is kept, want %q", c.name, c.value, kept, c.kept)
		}
	}
}

func TestWhichCredentialsAreWords(t *testing.T) {
	for secret, want := range map[string]bool{
		"postgres": true, "Password": true, "example": true, "development": true,
		"hunter2": false, "xkqzvbnm": false, "aBcDeFgH": false, "correcthorsebattery": false,
	} {
		if got := credential.IsWord(secret); got != want {
			t.Errorf("%s is a word: %t", secret, got)
		}
	}
}
