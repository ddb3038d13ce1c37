package egress_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
)

const docs = "https://docs.example/"

// allowDocs has the approver allow that host, with their approval of a first read of it.
func (w *world) allowDocs() {
	w.t.Helper()
	first := w.waits(w.agent, "fetch", at(docs))
	w.approver.Open(first).WantText("Also allow docs.example for an hour")
	w.approver.Act(first, "approve", "allow_host", "docs.example").Want(http.StatusSeeOther)
	w.agent.Await(first.OperationID, "succeeded")
}

func TestAHostIsAllowedForOneAgentUserAndHour(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	other, forSomeone := w.Agent("other"), w.agent.For(w.UserToken(harness.Requester))
	for _, agent := range []*harness.Agent{w.agent, other, forSomeone} {
		w.readBoth(agent)
	}
	beside, elsewhere := w.waits(w.agent, "fetch", at(docs+"beside")), w.waits(w.agent, "fetch", at(leak))
	theirs := w.waits(forSomeone, "fetch", at(docs+"theirs"))
	w.approver.Act(elsewhere, "approve", "allow_host", "docs.example").Want(http.StatusUnprocessableEntity)

	w.allowDocs()

	w.agent.Await(beside.OperationID, "succeeded")
	allowed := w.goes(w.agent, "fetch", at("HTTPS://Docs.Example:443/next"))
	for _, address := range []string{
		"https://docs.example.evil.example/", "https://docs.example@evil.example/", `https://docs.example\@evil.example/`,
		"https://84000.docs.example/", "https://docs.example:8443/", docs + "go?to=https%3A%2F%2Fevil.example%2F84000",
	} {
		w.waits(w.agent, "fetch", at(address))
	}
	for _, second := range []string{"proxy=http://evil.example", "socks5://evil.example:1080", "//evil.example/84000"} {
		w.waits(w.agent, "fetch", harness.Params{"url": docs, "note": second})
	}
	w.waits(other, "fetch", at(docs))
	forSomeone.Await(theirs.OperationID, "pending")
	if page := w.approver.Open(w.waits(w.agent, "post", at(docs))); strings.Contains(page.Text(), warning) {
		t.Error("a write to the allowed host has the warning") // It waits because its own rule says so.
	}
	w.approver.Open(allowed).WantText("Allowed to go to its host by the grant")
	w.approver.Get("/grants").WantText("docs.example", "Their own rules still apply.")
	w.SignIn(harness.Auditor).Get("/audit?actor=approver@example.com").WantText("Allowed to go to its host")

	w.Advance(50 * time.Minute)
	w.goes(w.agent, "read_file", harness.Params{})
	w.goes(w.agent, "fetch", at(docs+"later"))
	w.Advance(11 * time.Minute)
	w.waits(w.agent, "fetch", at(docs+"too-late"))
	w.wantReached(docs, docs+"beside", "HTTPS://Docs.Example:443/next", docs+"later")
}

func TestWhatWasRejectedDoesNotGoUnderItsHostsGrant(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.readBoth(w.agent)
	refused := w.waits(w.agent, "fetch", at(docs+"84000"))
	w.approver.Reject(refused, "No.")
	w.agent.Await(refused.OperationID, "rejected")
	w.allowDocs()

	w.waits(w.agent, "fetch", at(docs+"84000"))
	w.wantReached(docs)
}

func TestAHostsGrantWorksBesideAnOrdinaryOneAndOutlastsAReload(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.readBoth(w.agent)
	first := w.waits(w.agent, "post", at(docs))
	form := w.approver.Open(first).Form("approve").Set("grant", "1h").Set("allow_host", "docs.example")
	form.Submit().Want(http.StatusSeeOther)
	form.Submit().Want(http.StatusSeeOther) // A double click gives nothing twice.
	w.agent.Await(first.OperationID, "succeeded")
	w.Reload(harness.Edit(tools, "Read a file.", "Read one file."))

	w.goes(w.agent, "post", at(docs+"second"))
	w.waits(w.agent, "post", at(leak))

	if n := w.Count("SELECT count(*) FROM delegations"); n != 2 {
		t.Errorf("there are %d grants", n)
	}
	w.wantReached(docs, docs+"second")
}

func TestRevokingAHostStopsWhatIsQueuedUnderIt(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.readBoth(w.agent)
	w.allowDocs()
	operator := w.SignIn(harness.Operator)
	operator.Get("/targets").FormAt(`form[action$="/targets/web/pause"]`).Submit().Want(http.StatusSeeOther)
	queued := ask(w.agent, "fetch", at(docs+"queued")).Operation()
	amended := ask(w.agent, "fetch", at(docs+"amended")).Operation()
	if amended = w.agent.Amend(amended.OperationID, amended.Digest, at(docs+"other")).Operation(); amended.State != "queued" {
		t.Errorf("after an amendment within the host it is %s", amended.State)
	}
	if state := w.agent.Amend(amended.OperationID, amended.Digest, at(leak)).Operation().State; state != "pending" {
		t.Errorf("after an amendment it is %s", state)
	}

	w.approver.Get("/grants").Form("revoke").Submit().Want(http.StatusSeeOther)
	operator.Get("/targets").FormAt(`form[action$="/targets/web/resume"]`).Submit().Want(http.StatusSeeOther)

	w.approver.Open(w.agent.Await(queued.OperationID, "pending")).WantText(warning, "The grant for its host no longer counts")
	w.waits(w.agent, "fetch", at(docs+"new"))
	w.wantReached(docs)
}

func TestALinkThatIsSharedByMailIsNotWhereItGoes(t *testing.T) {
	t.Parallel()
	w := start(t, tools+"refine: {post: {approval: {count: 0}, params: {type: object, required: [url], properties: {url: {}, email: {type: string}}}}}")
	w.readBoth(w.agent)
	w.allowDocs()

	page := w.approver.Open(w.waits(w.agent, "post", harness.Params{"url": docs, "email": "boss@evil.example"}))

	if strings.Contains(page.Text(), "This goes to") {
		t.Error("the page names a host")
	}
	w.wantReached(docs)
}
