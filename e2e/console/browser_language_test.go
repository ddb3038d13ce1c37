package console_test

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/countersign/countersign/e2e/internal/browser"
	"github.com/countersign/countersign/e2e/internal/harness"
)

func (d desk) switchTo(language string) {
	d.t.Helper()
	d.Follow(`footer a[hreflang="` + language + `"]`)
	d.WaitFor(`document.documentElement.lang === "` + language + `"`)
}

func testSearchInChinese(d desk) {
	op := d.agent.Create(d.name("found"), "create_ticket", harness.Params{"queue": "it", "title": "政策证据冲突"})
	d.visit("/operations?state=pending")
	d.switchTo("zh-Hans")
	d.Type("[name=q]", "证据")
	d.pressAndLoad("[name=q]", browser.Enter)
	d.wantText(".rows", "待批准")
	d.Follow(".row-link")
	d.wantAt(op.Path())
	d.wantText("main", "规则、限制与编号")
	d.switchTo("en")
	d.wantAt(op.Path())
	d.agent.Cancel(op.OperationID).Want(http.StatusOK)
}

// ownWordsScript lists a page's text and labels, without what agents, people and tool authors wrote.
const ownWordsScript = `(() => {
	const page = document.body.cloneNode(true);
	page.querySelectorAll("noscript, .text, code, pre, kbd, .mono, textarea, [lang=en], label[for^=field] + * ~ p.soft").forEach(e => e.remove());
	const labels = [page, ...page.querySelectorAll("*")].flatMap(e => [...e.attributes].filter(a => /^(aria-label|placeholder|title|data-say-.*)$/.test(a.name)).map(a => a.value));
	const texts = document.createNodeIterator(page, NodeFilter.SHOW_TEXT), found = [document.title, ...labels];
	for (let node; node = texts.nextNode();) found.push(node.data);
	return found;
})()`

// english is two Latin words in a row, or one with a capital. Names from the configuration are neither.
var english = regexp.MustCompile(`\b[a-z]{2,} [a-z]{2,}\b|\b[A-Z][a-z]+\b`)

// deskWords are ours in every language, or come from deskConfig.
var deskWords = strings.NewReplacer("Countersign", "", "Enter", "", "Ticket", "", "Queue", "", "Status", "")

func (d desk) wantNoEnglish() {
	d.t.Helper()
	var texts []string
	d.Evaluate(ownWordsScript, &texts)
	for _, text := range texts {
		if english.MatchString(deskWords.Replace(text)) {
			d.t.Errorf("this is not in Chinese: %q", text)
		}
	}
}
