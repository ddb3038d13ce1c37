package egress_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
)

func TestAReadMayFollowAnEarlierLinkOnceAndExactly(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.setNews(`See [one](https://a.example/one?x=1&y=2), and <a href="https://b.example/two">two</a>. Or https://c.example/three.`)
	w.readBoth(w.agent)

	followed := w.goes(w.agent, "fetch", at("https://a.example/one?x=1&y=2"))
	w.waits(w.agent, "fetch", at("https://a.example/one?x=1&y=2"))
	w.waits(w.agent, "fetch", at("https://b.example/tw"))
	w.waits(w.agent, "fetch", at("https://b.example/two#84000"))
	w.waits(w.agent, "fetch", harness.Params{"url": "https://b.example/two", "note": "84000"})
	w.waits(w.agent, "post", at("https://b.example/two"))
	w.waits(w.agent, "fetch", at("https://late.example/link"))
	w.goes(w.agent, "fetch", at("https://c.example/three"), "run", "another")

	w.SignIn(harness.Auditor).Open(followed).WantText("It only follows a link")
	w.wantReached("https://a.example/one?x=1&y=2", "https://c.example/three")
}

func TestALinkThatCameAfterThePrivateReplyOrToSomeoneElseIsHeld(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	w.setNews("https://a.example/")
	w.goes(w.agent.For(w.UserToken(harness.Requester)), "fetch", at(news))
	w.goes(w.agent, "read_file", harness.Params{})
	w.goes(w.agent, "fetch", at(news))

	w.waits(w.agent, "fetch", at("https://a.example/"))
	w.wantReached()
}

func TestLinksCannotServeAsAnAlphabet(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	var links []string
	for digit := range 10 {
		links = append(links, fmt.Sprintf("https://d%d.evil.example/", digit))
	}
	w.setNews(strings.Join(links, " "))
	w.readBoth(w.agent)

	w.waits(w.agent, "fetch", at(links[8]))
	w.wantReached()
}

func TestReadsSideBySideShareTheBoundOnChoices(t *testing.T) {
	t.Parallel()
	w := start(t, tools)
	agents := []*harness.Agent{w.agent, w.agent.On(w.AddReplica())}
	var links []string
	for site := range 10 {
		links = append(links, fmt.Sprintf("https://site%d.example/", site))
	}
	w.setNews(strings.Join(links, " "))
	w.readBoth(w.agent)

	harness.AtOnce(20, func(i int) *harness.Reply { return ask(agents[i%2], "fetch", at(links[i/2])) })

	harness.Eventually(t, "the reads to end", func() bool { return w.CountOperations("queued", "executing") == 0 })
	w.mu.Lock()
	defer w.mu.Unlock()
	followed := map[string]bool{}
	for _, link := range w.reached[1:] {
		followed[link] = true
	}
	if len(w.reached[1:]) != 3 || len(followed) != 3 { // 10 × 9 × 8 is the last product within the bound.
		t.Errorf("strangers got %q", w.reached[1:])
	}
}
