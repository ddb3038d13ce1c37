package notify_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/receiver"
)

const refundRules = `
people: {pilot@example.com: [finance]}
agents: {helper: {tools: [refund]}}
tools:
  refund:
    description: Refund an order.
    summary: "Refund {{ params.amount }}: {{ params.why }}"
    target: helpdesk
    params: {type: object, required: [amount, why], properties: {amount: {type: integer}, why: {type: string}}}
    approval:
      - {when: params.amount >= 5000, from: [nobody], escalate: {after: 1s, to: [managers]}}
      - {when: params.amount >= 1000, from: [finance, "email:named@example.com"]}
      - {count: 1}
    request: {method: POST, path: /tickets, json: {amount: "{{ params.amount }}"}}
notify:
`

// markup is what an agent might write to ping a channel, hide a link or forge a line.
const markup = "<!channel> *now* <https://evil.example.com|Open it>\r\nBcc: evil@example.com\n\n<b>Approved</b>\u202e"

func TestEachChannelHearsOnlyWhatItsGroupMayDecideAndASummaryStaysText(t *testing.T) {
	t.Parallel()
	finance, managers, everyone, hook := receiver.NewSlack(t), receiver.NewSlack(t), receiver.NewSlack(t), receiver.NewWebhook(t, nil)
	sys := harness.Start(t, refundRules+finance.ConfigEntry()+"    for: [finance]\n    summary: true\n"+
		managers.ConfigEntry()+"    for: managers\n"+everyone.ConfigEntry()+hook.ConfigEntry("events: [pending]"))
	agent := sys.Agent("helper")
	for id, amount := range map[string]int{"small": 10, "large": 1234, "slow": 5000} {
		agent.Create(id, "refund", harness.Params{"amount": amount, "why": markup})
	}
	hook.Await(t, 4)
	drainOutbox(t, sys)

	told := fmt.Sprint(finance.All())
	if len(finance.All()) != 1 || !strings.Contains(finance.All()[0].Plain, "Summary: “Refund 1234: &lt;!channel&gt; *now* &lt;https://evil") {
		t.Errorf("finance got %s", told)
	}
	wantAbsent(t, "finance's message", told, "(small)", "(slow)", "<!channel>", "\u202e")
	wantAbsent(t, "the markup", finance.All()[0].Markup, "evil")
	wantAbsent(t, "a channel that did not ask for summaries", fmt.Sprint(everyone.All(), managers.All(), hook.All()), "Refund 1234", "evil")
	if got := managers.All(); len(got) != 1 || got[0].Title != "Approval escalated: refund" {
		t.Errorf("managers got %+v", got)
	}
	asked := map[string]string{}
	for _, post := range hook.All() {
		asked[fmt.Sprint(post.Data["operation_id"], " ", post.Type)] = fmt.Sprint(post.Data["approvers"])
	}
	if !maps.Equal(asked, map[string]string{
		"small operation.pending": "[approvers]", "large operation.pending": "[email:named@example.com finance]",
		"slow operation.pending": "[nobody]", "slow operation.escalated": "[managers nobody]",
	}) {
		t.Errorf("the webhook got %v", asked)
	}
}

func TestMailGoesToEachPersonWhoMayDecide(t *testing.T) {
	t.Parallel()
	post := receiver.StartMailpit(t)
	away, asker, boss := harness.Persona("away", "finance"), harness.Persona("asker", "finance"), harness.Persona("boss", "managers")
	sys := harness.Start(t, refundRules+fmt.Sprintf("  - {email: {smtp: %q, from: cs@example.com, to: approvers}, summary: true}\n", post.SMTP), away, asker, boss)
	sys.SignIn(asker)
	sys.SignIn(boss)
	sys.SignIn(harness.Operator)
	sys.SignIn(away).Get("/away").FormAt(`form[action="/away"]`).
		Set("cover", "deputy@example.com").Set("new_address", "deputy@example.com").Set("until", time.Now().AddDate(0, 0, 3).Format(time.DateOnly)).Submit().Want(http.StatusSeeOther)
	approver, agent := sys.SignIn(harness.Approver), sys.Agent("helper").For(sys.UserToken(asker))
	var small harness.Operation
	for _, amount := range []int{5000, 1234, 10} {
		small = agent.Create(fmt.Sprint("op-", amount), "refund", harness.Params{"amount": amount, "why": markup})
	}
	harness.Eventually(t, "the escalation", func() bool { return sys.CountEvents("escalated") == 1 })
	drainOutbox(t, sys)
	sys.Target.OnWrite(harness.StoreThenDrop)
	approver.Approve(small)
	agent.Await("op-10", "unknown")
	drainOutbox(t, sys)

	var got []string
	for _, letter := range post.Letters() {
		if len(letter.To)+len(letter.Cc)+len(letter.Bcc) != 1 || letter.HTML != "" || regexp.MustCompile(`(?m)^(Bcc|<b>)|\x{202e}`).MatchString(letter.Text) {
			t.Errorf("the summary did not stay text, or the mail is not one person's: %+v", letter)
		}
		for _, line := range regexp.MustCompile(`(?m)^(.*): refund \((op-\d+)\).*Summary: “Refund \d+: <!channel>`).FindAllStringSubmatch(letter.Text, -1) {
			got = append(got, strings.TrimSuffix(letter.To[0].Address, "@example.com")+" "+line[2]+" "+line[1])
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{
		"approver op-10 Approval needed", "away op-1234 Approval needed", "boss op-5000 Approval escalated", "deputy op-1234 Approval needed",
		"named op-1234 Approval needed", "operator op-10 Operator needed", "pilot op-1234 Approval needed",
	}) {
		t.Errorf("the mails say %q", got)
	}
}

func TestAFixedSummaryKeepsParametersOutOfAChannel(t *testing.T) {
	t.Parallel()
	slack := receiver.NewSlack(t)
	rules := harness.Edit(refundRules, `"Refund {{ params.amount }}: {{ params.why }}"`, "A refund")
	sys := harness.Start(t, rules+slack.ConfigEntry()+"    summary: true\n")
	op := sys.Agent("helper").Create("small", "refund", harness.Params{"amount": 10, "why": "Ann is ill"})
	drainOutbox(t, sys)

	if got := slack.All(); len(got) != 1 || !strings.Contains(got[0].Plain, "Summary: “A refund”") {
		t.Errorf("the channel got %+v", got)
	}
	wantAbsent(t, "the message", fmt.Sprint(slack.All()), "Ann is ill")
	sys.SignIn(harness.Approver).Open(op).WantText("A refund · amount: 10")
}
