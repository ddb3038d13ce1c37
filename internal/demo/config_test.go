package demo

import (
	"testing"

	"github.com/countersign/countersign/internal/demo/idp"
	"github.com/countersign/countersign/internal/demo/shop"
	"github.com/countersign/countersign/internal/demo/site"
	"github.com/countersign/countersign/internal/target"
)

// A summary, a display or a `because` that cannot be evaluated refuses nothing, so no other test would notice.
func TestEveryWriteIsDescribedInEachLanguage(t *testing.T) {
	provider, err := idp.Start(idp.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Close() })
	const (
		unused = "http://127.0.0.1:1"
		order  = `{"customer": "Dana", "items": "A teapot", "total": "120", "refunded": "0"}`
	)
	d := &Demo{
		consoleURL: unused, deskURL: unused, wikiURL: unused, shop: &shop.Shop{URL: "postgres://shop@127.0.0.1:1/shop"},
		clientSecret: "secret", deskToken: "token", wikiToken: "token", provider: provider, language: new(site.Language),
	}
	for tag, words := range map[string]map[string]string{"en": nil, "zh-Hans": chinese} {
		d.language.Set(tag, words)
		cat, err := d.Catalog()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(cat.Close)
		for _, c := range []struct {
			tool, params, object string
			displays             int
			because              string
		}{
			{"refund_order", `{"order": 1, "amount": 120}`, order, 3, "Refunds over $100 need a lead."},
			{"refund_order", `{"order": 1, "amount": 20.01}`, order, 3, "Refunds over $20 need an approver."},
			{"send_mail", `{"to": "a@example.com", "subject": "Hi", "body": ""}`, `null`, 0, "A person reads every mail to a customer."},
			{"give_voucher", `{"to": "a@example.com", "amount": 15, "expires": "2030-01-01"}`, `null`, 2, ""},
			{"withdraw_voucher", `{"voucher": 1}`, `{"to": "a@example.com", "amount": "15"}`, 1, "The customer may be counting on the voucher."},
			{"ship_replacement", `{"order": 1}`, order, 0, ""},
			{"create_ticket", `{"queue": "purchasing", "title": "A kettle"}`, `null`, 0, "A purchase needs an approver."},
			{"write_page", `{"name": "Returns", "text": ""}`, `null`, 0, "Every customer can read the help pages."},
			{"set_tea_price", `{"price": "4.50"}`, `[]`, 1, "A change of prices needs two people."},
		} {
			call := cat.Tools[c.tool].Call(target.Input{Params: []byte(c.params)})
			call.Bind("", &target.Object{JSON: []byte(c.object), Version: []byte(`"0"`)})
			if got, problems := call.Describe(); problems != nil || len(got.Displays) != c.displays {
				t.Errorf("in %s, %s has the displays %v (problems: %v)", tag, c.tool, got.Displays, problems)
			}
			tier, err := call.Tier()
			if err != nil {
				t.Fatal(err)
			}
			if got, err := call.Because(tier); err != nil || got != d.language.T(c.because) {
				t.Errorf("in %s, %s needs approval because %q (error: %v)", tag, c.tool, got, err)
			}
		}
	}
}
