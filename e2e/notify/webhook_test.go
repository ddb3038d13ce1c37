package notify_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/helpdesk"
	"github.com/countersign/countersign/e2e/internal/receiver"
)

func TestWebhooksGetTheEventsAndToolsTheyAskedFor(t *testing.T) {
	t.Parallel()
	all, finals, closings, twice := receiver.NewWebhook(t, nil), receiver.NewWebhook(t, nil), receiver.NewWebhook(t, nil), receiver.NewWebhook(t, nil)
	sys := harness.Start(t, harness.Edit(baseConfig, "get_ticket]", "close_ticket]")+all.ConfigEntry("")+finals.ConfigEntry("events: [final]")+
		closings.ConfigEntry("tools: [close_ticket]")+twice.ConfigEntry("events: [pending]")+twice.ConfigEntry("events: [pending, final], tools: [create_ticket]"))
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)

	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Private title"))
	approver.Approve(op)
	agent.Await("op-1", "succeeded")
	sys.Target.OnWrite(harness.Drop)
	approver.Approve(agent.Create("op-2", "close_ticket", harness.Params{"id": 1}))
	closings.Await(t, 2)
	drainOutbox(t, sys)

	all.Want(t, "op-1 pending pending", "op-1 final succeeded", "op-2 pending pending", "op-2 needs_operator unknown")
	finals.Want(t, "op-1 final succeeded")
	closings.Want(t, "op-2 pending pending", "op-2 needs_operator unknown")
	twice.Want(t, "op-1 pending pending", "op-1 final succeeded", "op-2 pending pending")
	final := finals.Await(t, 1)[0]
	for field, want := range map[string]any{
		"event": "final", "at": final.Timestamp, "id": op.ID, "agent": "helper", "tool": "create_ticket",
		"target": "helpdesk", "effect": "applied", "revision": 1.0, "url": op.URL, "expires_at": nil,
	} {
		if got := final.Data[field]; got != want {
			t.Errorf("%s is %v, want %v", field, got, want)
		}
	}
	if _, err := time.Parse(time.RFC3339, final.Timestamp); err != nil {
		t.Error(err)
	}
	for _, post := range all.All() {
		wantAbsent(t, "a webhook", post.Body, "Private title", op.Digest, receiver.SigningKey, harness.TargetToken, agent.Key)
	}
}

func TestWebhookIsRetriedUnderOneIDAndLogsNoSecret(t *testing.T) {
	t.Parallel()
	elsewhere := receiver.NewWebhook(t, nil)
	hook := receiver.NewWebhook(t, func(n int, w http.ResponseWriter, r *http.Request) {
		switch n {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case 3:
			w.WriteHeader(http.StatusInternalServerError)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	})
	sys := harness.Start(t, baseConfig+hook.ConfigEntry(""))

	sys.Agent("helper").Create("op-1", "create_ticket", helpdesk.Ticket("it", "Private title"))
	drainOutbox(t, sys)

	posts := hook.All()
	if len(posts) != 4 {
		t.Fatalf("there were %d tries, want 4", len(posts))
	}
	for _, post := range posts {
		if post.ID != posts[0].ID || post.Body != posts[0].Body {
			t.Errorf("a retry is %+v, after %+v", post, posts[0])
		}
	}
	elsewhere.Want(t)
	if !strings.Contains(sys.Replica.Log(), "notify[0]") {
		t.Error("the log does not name the channel that failed")
	}
	wantAbsent(t, "the log", sys.Replica.Log(), "Private title", receiver.SigningKey, receiver.SecretPath)
	if sys.Stores(receiver.SigningKey) || sys.Stores(receiver.SecretPath) {
		t.Error("a channel's secret is in the database")
	}
}

func TestWaitingNoticesOutliveARestart(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	var accepted receiver.Inbox[string]
	hook := receiver.NewWebhook(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		if mended.Load() {
			accepted.Add(r.Header.Get("Webhook-Id"))
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	slack, post := receiver.NewSlack(t), new(receiver.MailServer).Start(t)
	people := slack.ConfigEntry() + post.ConfigEntry("", "oncall@example.com")
	sys := harness.Start(t, baseConfig+hook.ConfigEntry("")+people)
	sys.Agent("helper").Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	refused := hook.Await(t, 1)[0]

	sys.Replica.Stop()
	mended.Store(true)
	sys.Reconfigure(baseConfig + people + hook.ConfigEntry(""))
	drainOutbox(t, sys)

	if ids := accepted.All(); len(ids) != 1 || ids[0] != refused.ID {
		t.Errorf("after the restart came %q, want only %q", ids, refused.ID)
	}
	if len(slack.All()) != 1 || len(post.All()) != 1 {
		t.Errorf("Slack got %+v, and the mail server %+v", slack.All(), post.All())
	}
}

func TestTwoReplicasDeliverEachNoticeAndEachReminderOnce(t *testing.T) {
	t.Parallel()
	hook := receiver.NewWebhook(t, nil)
	sys := harness.Start(t, baseConfig+hook.ConfigEntry(""))
	agent := sys.Agent("helper")
	agents := []*harness.Agent{agent, agent.On(sys.AddReplica())}

	var want []string
	for i := range 20 {
		id := fmt.Sprint("op-", i)
		agents[i%2].Create(id, "create_ticket", helpdesk.Ticket("it", id))
		want = append(want, id+" pending pending", id+" expiring pending", id+" final expired")
	}
	drainOutbox(t, sys)
	sys.Advance(24*time.Hour - 10*time.Minute)
	harness.Eventually(t, "the reminders", func() bool { return len(hook.All()) >= 40 })
	drainOutbox(t, sys)
	sys.Advance(10 * time.Minute)
	for i := range 20 {
		agent.Await(fmt.Sprint("op-", i), "expired")
	}
	drainOutbox(t, sys)

	hook.Want(t, want...)
	ids := map[string]bool{}
	for _, post := range hook.All() {
		ids[post.ID] = true
	}
	if len(ids) != len(want) {
		t.Errorf("%d notices had %d IDs", len(want), len(ids))
	}
}

func TestHangingReceiverHoldsUpNoOperationAndNoOtherChannel(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	var ended atomic.Bool
	hanging := receiver.NewWebhook(t, func(_ int, _ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
		ended.Store(true)
	})
	sound := receiver.NewWebhook(t, nil)
	sys := harness.Start(t, baseConfig+hanging.ConfigEntry("")+sound.ConfigEntry(""))
	agent, approver := sys.Agent("helper"), sys.SignIn(harness.Approver)
	op := agent.Create("op-1", "create_ticket", helpdesk.Ticket("it", "Printer"))
	hanging.Await(t, 1)

	approver.Approve(op)
	agent.Await("op-1", "succeeded")
	sound.Await(t, 2)

	if ended.Load() {
		t.Error("the operation and the other channel went on only once the hanging post had ended")
	}
	sound.Want(t, "op-1 pending pending", "op-1 final succeeded")
	sys.Target.Expect(1, 1)
}
