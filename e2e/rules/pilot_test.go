package rules_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

// The starter runs as `init` wrote it, with its own private database. Only its addresses are filled in.
func TestInitWithNoProviderEndsWithAnApprovedWrite(t *testing.T) {
	t.Parallel()
	dir, address, target := harness.TempDir(t), harness.FreeAddr(t), harness.NewTarget(t)
	steps := harness.Spawn(t, dir, nil, "init").Succeeds()
	localize := strings.NewReplacer("127.0.0.1:8080", address, "https://helpdesk.example.com/api", target.URL).Replace
	starter, err := os.ReadFile(filepath.Join(dir, harness.ConfigFile))
	if err != nil || os.WriteFile(filepath.Join(dir, harness.ConfigFile), []byte(localize(string(starter))), 0o600) != nil {
		t.Fatal("the starter cannot be edited: ", err)
	}
	harness.Spawn(t, dir, nil, "serve").AwaitReady("http://" + address)

	_, inAnotherTerminal, _ := strings.Cut(steps, "approve it:")
	shell := exec.CommandContext(t.Context(), "sh", "-ec", localize(inAnotherTerminal))
	shell.Dir, shell.Env = dir, append(os.Environ(), "PATH="+filepath.Dir(harness.Binary(t))+":"+os.Getenv("PATH"))
	output, err := shell.Output()
	link := regexp.MustCompile(`http://[^"]*/auth/link/\w+`).Find(output)
	if err != nil || link == nil {
		t.Fatalf("the steps gave %s (%v)", output, err)
	}

	person := harness.NewVisitor(t, "http://"+address)
	const wanted = "/operations?state=pending"
	person.Get(wanted).Follow().Want(http.StatusUnauthorized)
	inbox := person.Get(string(link)).FormAt("form").Submit().Follow().WantText("Printer jams")
	if !strings.HasSuffix(inbox.URL, wanted) {
		t.Errorf("the link led to %s, not to the page that was asked for", inbox.URL)
	}
	target.ExpectUntouched()
	person.Get(inbox.Find("a.row-link").AttrOr("href", "")).Form("approve").Submit().Want(http.StatusSeeOther)
	harness.Eventually(t, "the ticket", func() bool { return len(target.Tickets()) > 0 })
	target.Expect(1, 1)
}

const pilots = "people: {Approver@example.com: [approvers], bob@example.com: approvers, carol@example.com: []}\n"

func link(t *testing.T, sys *harness.System, address string) string {
	t.Helper()
	printed := sys.Command("login", address).Succeeds()
	if !regexp.MustCompile(`^http\S+\n$`).MatchString(printed) {
		t.Fatalf("standard output has more than the link: %q", printed)
	}
	return strings.TrimSpace(printed)
}

func signInByLink(t *testing.T, sys *harness.System, address string) *harness.Visitor {
	t.Helper()
	visitor := sys.Visitor()
	visitor.Get(link(t, sys, address)).FormAt("form").Submit().Want(http.StatusSeeOther)
	return visitor
}

func TestLinkSurvivesPreviewsAndSignsInOnce(t *testing.T) {
	t.Parallel()
	sys, _ := start(t, policy+pilots)
	wantSaid(t, sys.Command("login", "bobb@example.com").Fails(), `did you mean "bob@example.com"?`)
	address := link(t, sys, "BOB@example.com")
	harness.Get(t, address).Want(http.StatusOK)
	form := sys.Visitor().Get(address).WantText("signs you in as bob@example.com").FormAt("form")
	foreign := sys.Visitor().NewForm(form.Action, nil)
	foreign.Header.Set("Origin", "https://elsewhere.example.com")
	foreign.Header.Set("Sec-Fetch-Site", "cross-site")
	foreign.Submit().Want(http.StatusForbidden)

	signedIn := 0
	for _, page := range harness.AtOnce(5, func(int) *harness.Page { return form.SubmitAs(sys.Visitor()) }) {
		if page.Status == http.StatusSeeOther {
			signedIn++
		}
	}
	if token := address[strings.LastIndex(address, "/")+1:]; signedIn != 1 || sys.Stores(token) || strings.Contains(sys.Replica.Log(), token) {
		t.Errorf("%d browsers were signed in, or the token was kept", signedIn)
	}
	late := link(t, sys, "bob@example.com")
	sys.Advance(15 * time.Minute)
	sys.Visitor().NewForm(late, nil).Submit().Want(http.StatusUnauthorized).WantText("more than 15 minutes old")
	signInByLink(t, sys, "carol@example.com").Get("/").WantText("You have no role here", "under people: None")
}

func TestPilotCountsOnceAndLosesAuthorityWithTheirEntry(t *testing.T) {
	t.Parallel()
	sys, agent := start(t, policy+pilots)
	byLink, bob, resume := signInByLink(t, sys, "approver@example.com"), signInByLink(t, sys, "bob@example.com"), sys.PauseTarget()
	op := refund(agent, "large", 5000)
	byLink.Approve(op)
	sys.SignIn(harness.Approver).Open(op).WantText("You have approved this already")
	bob.Approve(op)

	sys.Reload(policy + harness.Edit(pilots, " bob@example.com: approvers,", ""))
	resume()

	bob.Get("/").Want(http.StatusFound)
	agent.Await("large", "pending")
	sys.Reload(policy + pilots)
	bob.Get("/").Want(http.StatusFound)
	sys.Target.ExpectUntouched()
}

func TestASignInByALinkHasLimitsOfItsOwn(t *testing.T) {
	t.Parallel()
	sys, _ := start(t, policy+pilots+"sign_in_by_link: {idle_timeout: 7d, max_age: 10d}\n")
	byLink, idle, atProvider := signInByLink(t, sys, "bob@example.com"), signInByLink(t, sys, "carol@example.com"), sys.SignIn(harness.Operator)

	sys.Advance(6 * 24 * time.Hour)
	sys.SignIn(harness.Auditor) // A sign-in clears away those that have ended.
	byLink.Get("/").Want(http.StatusOK)
	atProvider.Get("/").Want(http.StatusFound)
	sys.Advance(2 * 24 * time.Hour)
	byLink.Get("/").Want(http.StatusOK)
	idle.Get("/").Want(http.StatusFound)
	sys.Advance(2 * 24 * time.Hour)
	byLink.Get("/").Want(http.StatusFound)
}
