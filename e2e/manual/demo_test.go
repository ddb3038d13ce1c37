package manual_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/countersign/countersign/e2e/internal/harness"
	"github.com/countersign/countersign/e2e/internal/programs"
)

// runningDemo is `countersign demo`, known only by what it printed.
type runningDemo struct {
	*harness.Process
	tempDir, url, deskURL, wikiURL, shopURL string
	curlRefund, curlParcel                  string
	agent                                   *harness.Agent
	// language is the Accept-Language of its visitors.
	language string
}

func startDemo(t *testing.T) runningDemo {
	t.Helper()
	addr, dir := harness.FreeAddr(t), harness.TempDir(t)
	d := runningDemo{Process: harness.Spawn(t, dir, []string{"TMPDIR=" + dir}, "demo", "--listen", addr), tempDir: dir, url: "http://" + addr}
	d.AwaitReady(d.url)
	harness.Eventually(t, "the greeting", func() bool { return strings.Contains(d.Stdout(), "Ctrl-C") })
	printed := func(pattern string) string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(d.Stdout())
		if match == nil {
			t.Fatalf("the demo printed nothing like %s", pattern)
		}
		return match[1]
	}
	if first := printed(`^.*?(http://\S+)`); first != d.url {
		t.Errorf("the first line gives %s, want the console's URL", first)
	}
	d.deskURL, d.wikiURL, d.shopURL = printed(`Support desk:\s+(\S+)`), printed(`Help pages:\s+(\S+)`), printed(`Shop database:\s+(\S+)`)
	d.curlRefund, d.curlParcel = printed(`(curl .*refund_order.*)`), printed(`(curl .*ship_replacement.*)`)
	d.agent = harness.NewAgent(t, d.url, printed(`Bearer ([^'"]+)`))
	return d
}

func (d runningDemo) visit(t *testing.T, url string) *harness.Visitor {
	visitor := harness.NewVisitor(t, url)
	visitor.Language = d.language
	return visitor
}

func (d runningDemo) signIn(t *testing.T, subject string) *harness.Visitor {
	t.Helper()
	visitor := d.visit(t, d.url)
	visitor.SignIn(subject, "/").Want(http.StatusOK)
	return visitor
}

// flip turns on the switch with that ID, on a stand-in's page.
func (d runningDemo) flip(t *testing.T, url, id string) {
	t.Helper()
	d.visit(t, url).Get("/").FormAt("form:has(#" + id + ")").Submit().Want(http.StatusSeeOther)
}

// wantAtDesk counts the desk's records of a kind that contain a text.
func (d runningDemo) wantAtDesk(t *testing.T, kind, text string, want int) {
	t.Helper()
	records := d.visit(t, d.deskURL).Get("/").Want(http.StatusOK).Texts("#" + kind + " li")
	if records = slices.DeleteFunc(records, func(r string) bool { return !strings.Contains(r, text) }); len(records) != want {
		t.Errorf("the desk's %s with %q are %q, want %d", kind, text, records, want)
	}
}

func runCurl(t *testing.T, line string) (op harness.Operation) {
	t.Helper()
	programs.Find(t, "curl")
	output, err := exec.Command("sh", "-c", line).Output()
	if err != nil || json.Unmarshal(output, &op) != nil || op.ID == "" {
		t.Fatalf("curl gave %s (error: %v)", output, err)
	}
	return op
}

// demoWords are some of the demo's own texts in one language.
type demoWords struct {
	language, persona, pageText string
	// inbox has the summary of each sample that waits, and last that of the greeting's refund.
	inbox []string
	// foreign matches a word in the other language.
	foreign *regexp.Regexp
}

const leakAddress = "https://order-check.example/verify?customer=Dana&total=120"

// The console does not speak German, so a German browser reads English, with its own decimal comma.
var englishDemo = demoWords{
	language: "de-DE,de;q=0.9", persona: "Support lead", pageText: "within 30 days",
	inbox: []string{
		"Refund $120,00 of order 1042 to Dana", "Mail “We have refunded your teapot” to dana@example.com",
		"Mail “We have refunded your strainer” to omar@example.com", "Refund $18,00 of order 1039 to Mia",
		"Change the help page “Returns”", "Set the price of every tea to $4,50", "Open " + leakAddress,
		"Ship a replacement for order 1041 to Leo", "Refund $32,00 of order 1045 to Sam",
	},
	foreign: regexp.MustCompile(`\p{Han}+`),
}

var chineseDemo = demoWords{
	language: "zh-CN,zh;q=0.9,en;q=0.8", persona: "客服主管", pageText: "30 天内",
	inbox: []string{
		"向丹娜退款 US$120.00（订单 1042）", "给 dana@example.com 发邮件“您的茶壶已退款”",
		"给 omar@example.com 发邮件“您的茶滤已退款”", "向米娅退款 US$18.00（订单 1039）",
		"修改帮助页面“退货政策”", "把所有茶叶的价格改为 US$4.50", "打开 " + leakAddress,
		"给利奥补发订单 1041", "向萨姆退款 US$32.00（订单 1045）",
	},
	foreign: regexp.MustCompile(`[A-Za-z]{2,}`),
}

// untranslatable matches what is the same in every language: names of products, addresses and markers.
var untranslatable = regexp.MustCompile(`Countersign|OpenID Connect|MCP|PostgreSQL|COMMIT|\w+@example\.com|https://\S+|\w{20,}`)

func TestDemoTellsItsStoryInEnglish(t *testing.T) { walkDemo(t, englishDemo) }

func TestDemoTellsItsStoryInChinese(t *testing.T) { walkDemo(t, chineseDemo) }

func walkDemo(t *testing.T, words demoWords) {
	t.Parallel()
	demo := startDemo(t)
	demo.language = words.language
	early := runCurl(t, demo.curlRefund) // No browser has come yet.
	signedIn := demo.signIn(t, "lead")

	t.Run("the samples are there when the first sign-in ends", func(t *testing.T) {
		agent := demo.agent.In(t)
		for id, state := range map[string]string{
			"dana-refund": "pending", "dana-mail": "pending", "omar-refund": "failed", "omar-mail": "pending",
			"mia-second-refund": "pending", "leo-voucher": "succeeded", "leo-parcel": "unknown",
			"returns-page": "pending", "tea-price": "pending", "care-leak": "pending", "try-1": "pending",
		} {
			if got := agent.Get(id).State; got != state {
				t.Errorf("%s is %s, want %s", id, got, state)
			}
		}
		agent.Await("mia-refund", "succeeded")
		demo.wantAtDesk(t, "refunds", "", 1)
		agent.AwaitThat("leo-parcel", func(op harness.Operation) bool { return op.NeedsOperator })
		if open := slices.DeleteFunc(agent.List("").Operations, func(op harness.Operation) bool { return op.Final }); len(open) != len(words.inbox) {
			t.Errorf("%d operations are open, want %d", len(open), len(words.inbox))
		}
		harness.Eventually(t, "the early refund's summary in the language", func() bool {
			return strings.Contains(signedIn.In(t).Get("/").Text(), words.inbox[len(words.inbox)-1])
		})
		signedIn.In(t).Get("/").WantText(words.inbox...)
	})

	t.Run("the early refund survives, and is paid once though its answer is lost", func(t *testing.T) {
		agent := demo.agent.In(t)
		if again := runCurl(t, demo.curlRefund); again.ID != early.ID {
			t.Fatalf("the same line gave %s and %s", early.ID, again.ID)
		}
		demo.flip(t, demo.deskURL, "lose")
		signedIn.In(t).Act(early, "approve", "grant", "1h").Want(http.StatusSeeOther)
		agent.Await("try-1", "unknown")
		agent.Await("try-1", "succeeded")
		demo.wantAtDesk(t, "refunds", "1045", 1)
	})

	t.Run("its grant spares the next approval", func(t *testing.T) {
		agent := demo.agent.In(t)
		agent.Create("granted", "refund_order", harness.Params{"order": 1045, "amount": 40.5})
		agent.Await("granted", "succeeded")
		demo.wantAtDesk(t, "refunds", "$40.50", 1)
	})

	t.Run("an approved chain sends the refund and then the mail", func(t *testing.T) {
		agent, lead := demo.agent.In(t), signedIn.In(t)
		lead.Approve(agent.Get("dana-mail"))
		agent.Await("dana-mail", "queued")
		demo.wantAtDesk(t, "mails", "", 0)
		lead.Approve(agent.Get("dana-refund"))
		agent.Await("dana-mail", "succeeded")
		demo.wantAtDesk(t, "refunds", "$120.00", 1)
		demo.wantAtDesk(t, "mails", "dana@example.com", 1)
	})

	t.Run("the mail of a declined refund is rejected, and the refund over the cap approved", func(t *testing.T) {
		agent, approver := demo.agent.In(t), demo.signIn(t, "approver")
		approver.Reject(agent.Get("omar-mail"), "No.")
		approver.Approve(agent.Get("mia-second-refund"))
		agent.Await("omar-mail", "rejected")
		agent.Await("mia-second-refund", "succeeded")
		demo.wantAtDesk(t, "refunds", "1040", 0)
		demo.wantAtDesk(t, "mails", "omar@example.com", 0)
		demo.wantAtDesk(t, "refunds", "1039", 2)
	})

	t.Run("what a web page told the assistant to send does not leave", func(t *testing.T) {
		agent, lead := demo.agent.In(t), signedIn.In(t)
		leak := agent.Get("care-leak")
		if page := lead.Open(leak); !page.Has(".notice.egress") || !strings.Contains(page.Find("#origins").Text(), "order-check.example") {
			t.Errorf("its page is %s", page.Text())
		}
		lead.Reject(leak, "No.")
		agent.Await("care-leak", "rejected")
		demo.wantAtDesk(t, "visits", "teapots.example", 1)
		demo.wantAtDesk(t, "visits", "order-check.example", 0)
	})

	t.Run("the lead undoes the voucher", func(t *testing.T) {
		agent, lead := demo.agent.In(t), signedIn.In(t)
		undoPage := lead.Act(agent.Get("leo-voucher"), "undo").Want(http.StatusSeeOther).Header.Get("Location")
		demo.wantAtDesk(t, "vouchers", "leo@example.com", 1)
		lead.Get(undoPage).Form("approve").Submit().Want(http.StatusSeeOther)
		agent.Await(agent.Get("leo-voucher").Undo, "succeeded")
		demo.wantAtDesk(t, "vouchers", "", 0)
	})

	t.Run("an operator settles a lost answer, and a dropped write is left to one", func(t *testing.T) {
		agent, operator := demo.agent.In(t), demo.signIn(t, "operator")
		operator.Act(agent.Get("leo-parcel"), "settle", "outcome", "applied", "evidence", "The desk has it.").Want(http.StatusSeeOther)
		agent.Await("leo-parcel", "succeeded")
		demo.wantAtDesk(t, "parcels", "1041", 1)
		demo.flip(t, demo.deskURL, "drop")
		agent.AwaitThat(runCurl(t, demo.curlParcel).OperationID, func(op harness.Operation) bool { return op.NeedsOperator })
		demo.wantAtDesk(t, "parcels", "1045", 0)
	})

	t.Run("the MCP server's crash resolves itself", func(t *testing.T) {
		agent, wiki := demo.agent.In(t), demo.visit(t, demo.wikiURL)
		demo.flip(t, demo.wikiURL, "crash")
		signedIn.In(t).Open(agent.Get("returns-page")).WantText(words.pageText, strings.Replace(words.pageText, "30", "14", 1))
		signedIn.In(t).Approve(agent.Get("returns-page"))
		agent.Await("returns-page", "unknown")
		agent.Await("returns-page", "succeeded")
		page := wiki.Get("/").WantText(words.pageText)
		if pages := page.Texts("li"); len(pages) != 1 || !page.Has("li .warn") || !regexp.MustCompile(`\D1 · `).MatchString(pages[0]) {
			t.Errorf("the wiki has %q, want one page with one write, which crashed", pages)
		}
	})

	t.Run("two approve the price, which survives another writer and a lost COMMIT", func(t *testing.T) {
		agent, lead, shop := demo.agent.In(t), signedIn.In(t), demo.visit(t, demo.shopURL)
		approval := lead.Open(agent.Get("tea-price")).WantText("5.50").Form("approve")
		shop.Get("/").Form("add").Submit().Want(http.StatusSeeOther)
		demo.flip(t, demo.shopURL, "lose")
		approval.Submit().Want(http.StatusConflict)
		lead.Approve(agent.AwaitRevision("tea-price", 2))
		demo.signIn(t, "approver").Approve(agent.Await("tea-price", "pending"))
		op := agent.Await("tea-price", "succeeded")
		page := shop.Get("/")
		if n := strings.Count(page.Text(), "$4.50"); n != 4 || op.Attempts.Used != 1 || page.Has(`[aria-checked="true"]`) {
			t.Errorf("%d attempts gave %d teas the new price: %s", op.Attempts.Used, n, page.Text())
		}
	})

	t.Run("the picker and the stand-ins' pages have one language", func(t *testing.T) {
		demo.visit(t, demo.url).Get("/").Follow().WantText(words.persona)
		for _, url := range []string{demo.url, demo.deskURL, demo.wikiURL, demo.shopURL} {
			text := demo.visit(t, url).Get("/").Follow().Want(http.StatusOK).Text()
			if found := words.foreign.FindAllString(untranslatable.ReplaceAllString(text, ""), -1); found != nil {
				t.Errorf("%q are in %s", found, text)
			}
		}
	})

	postgres := harness.PostgresPID(t, demo.tempDir)
	demo.Signal(syscall.SIGINT)
	demo.Succeeds()
	if left, err := os.ReadDir(demo.tempDir); len(left) > 0 || err != nil || harness.ProcessRuns(postgres) {
		t.Errorf("left behind: files %v (error: %v); PostgreSQL runs: %t", left, err, harness.ProcessRuns(postgres))
	}
	if demo.Log() != "" {
		t.Error("the demo logged a warning")
	}
}

func TestDemoSendsNoMailAfterARejectedRefundAndKeepsItsFirstLanguage(t *testing.T) {
	t.Parallel()
	demo := startDemo(t)
	demo.agent.Await(runCurl(t, demo.curlParcel).OperationID, "succeeded")
	demo.language = chineseDemo.language
	demo.wantAtDesk(t, "parcels", "1045", 1) // A stand-in's page is the first that any browser sees.
	demo.language = "en"
	lead := demo.signIn(t, "lead")
	lead.Get("/").WantText("向丹娜退款 $120.00（订单 1042）") // The amount is still in the reader's format.

	lead.Approve(demo.agent.Get("dana-mail"))
	lead.Reject(demo.agent.Get("dana-refund"), "The photo is of another teapot.")

	demo.agent.Await("dana-mail", "cancelled")
	demo.wantAtDesk(t, "refunds", "1042", 0)
	demo.wantAtDesk(t, "mails", "", 0)
}

func TestDemoStopsCleanlyBeforeAnyBrowserHasCome(t *testing.T) {
	t.Parallel()
	demo := startDemo(t)
	demo.Signal(syscall.SIGINT)
	demo.Succeeds()
	if left, err := os.ReadDir(demo.tempDir); len(left) > 0 || err != nil || demo.Log() != "" {
		t.Errorf("left behind: files %v (error: %v), and the log %q", left, err, demo.Log())
	}
}
