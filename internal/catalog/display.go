package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/i18n"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// displayRule is one compiled entry of a tool's `display`.
type displayRule struct {
	target.Display
	currency, scale, from *expr.Template
}

// compileDisplays also takes a parameter for a date, or for code, if its schema says so.
func (c *compiler) compileDisplays(key string, t *Tool, scope expr.Scope) {
	for _, name := range Names(t.Display) {
		t.displays = append(t.displays, c.compileDisplay(key+"."+name, name, t, scope))
	}
	for _, name := range t.ParamOrder {
		_, isConfigured := t.Display[name]
		switch param := t.Schema.Param(name); {
		case isConfigured:
		case param.Format == "date" || param.Format == "date-time":
			t.displays = append(t.displays, displayRule{Display: target.Display{Name: name, As: target.AsDate}})
		case param.HasMediaType:
			t.displays = append(t.displays, displayRule{Display: target.Display{Name: name, As: target.AsCode}})
		}
	}
}

func (c *compiler) compileDisplay(key, name string, t *Tool, scope expr.Scope) displayRule {
	source := t.Display[name]
	_, isLabel := t.Show[name]
	isParam := slices.Contains(t.ParamOrder, name)
	if _, isClosed := t.Schema.Declared(); isClosed && !isParam && !isLabel {
		suggestion := human.Suggest(name, append(Names(t.Show), t.ParamOrder...))
		c.Errorf(key, "is neither a parameter nor a label under `show`%s", suggestion)
	}
	c.checkDisplayKeys(key, source)
	return displayRule{
		Display:  target.Display{Name: name, IsFact: isLabel && !isParam, As: source.As},
		currency: c.Template(key+".currency", source.Currency, scope),
		scale:    c.Template(key+".scale", source.Scale, scope),
		from:     c.Template(key+".from", source.From, scope),
	}
}

func (c *compiler) checkDisplayKeys(key string, source config.Display) {
	c.OneOf(key+".as", source.As, target.AsMoney, target.AsDate, target.AsCode, target.AsDiff)
	isFixed := func(template string) bool { return template != "" && !strings.Contains(template, "{{") }
	switch isMoney, isDiff := source.As == target.AsMoney, source.As == target.AsDiff; {
	case isMoney && source.Currency == "":
		c.Errorf(key, "needs a currency, as in {as: money, currency: USD}")
	case !isMoney && source.Currency+source.Scale != "":
		c.Errorf(key, "takes `currency` and `scale` only with `as: money`")
	case isDiff && source.From == "":
		c.Errorf(key, `needs the earlier text, as in {as: diff, from: "{{ object.body }}"}`)
	case !isDiff && source.From != "":
		c.Errorf(key, "takes `from` only with `as: diff`")
	case isFixed(source.Currency) && !currencyCode.MatchString(source.Currency):
		c.Errorf(key+".currency", "%v", errNoCurrency)
	case isFixed(source.Scale) && !plainScale.MatchString(source.Scale):
		c.Errorf(key+".scale", "%v", errNoScale)
	}
}

var (
	currencyCode = regexp.MustCompile(`^[A-Za-z]{3}$`)
	plainScale   = regexp.MustCompile(`^1?\d$`)
	plainAmount  = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,30})?$`)

	errNoCurrency = errors.New("the currency must be a code of three letters, such as USD")
	errNoScale    = errors.New("the scale must be a whole number from 0 to 19, such as 2 for cents")
)

// renderDisplays leaves out a value that is absent, or cannot be shown as its rule asks. Pages show that as it is.
func (c *Call) renderDisplays(facts []target.Fact) (displays []target.Display, problems []error) {
	for _, rule := range c.displays {
		var value any
		if !rule.IsFact {
			value = c.params()[rule.Name]
		} else if i := slices.IndexFunc(facts, func(f target.Fact) bool { return f.Label == rule.Name }); i >= 0 {
			value = facts[i].Value
		}
		if value == nil {
			continue
		}
		if display, err := c.renderDisplay(rule, value); err != nil {
			problems = append(problems, fmt.Errorf("display.%s: %w", rule.Name, err))
		} else {
			displays = append(displays, display)
		}
	}
	return displays, problems
}

func (c *Call) renderDisplay(rule displayRule, value any) (display target.Display, err error) {
	display = rule.Display
	switch rule.As {
	case target.AsMoney:
		return c.money(rule, expr.Format(value))
	case target.AsDiff:
		display.From, err = rule.from.Text(c.vars)
		if len(display.From) > jsondata.MaxSize {
			err = errors.New("the earlier text is over 1 MiB")
		}
	}
	return display, err
}

func (c *Call) money(rule displayRule, text string) (target.Display, error) {
	display := rule.Display
	currency, currencyErr := rule.currency.Text(c.vars)
	scale, scaleErr := rule.scale.Text(c.vars)
	switch err := errors.Join(currencyErr, scaleErr); {
	case err != nil:
		return display, err
	case !currencyCode.MatchString(currency):
		return display, errNoCurrency
	case len(rule.scale.Exprs) > 0 && !plainScale.MatchString(scale):
		return display, errNoScale
	case !plainAmount.MatchString(text):
		return display, fmt.Errorf("%.40q is not a plain number", text)
	}
	places, _ := strconv.ParseInt(scale, 10, 32) // Without a scale, it is 0.
	display.Scale, display.Currency = int32(places), strings.ToUpper(currency)
	display.Amount = decimal.RequireFromString(text).Shift(-display.Scale)
	return display, nil
}

// moneyTexts spells each parameter that is money, by the expression that names it. It does so in English, since such
// text is stored once for all readers. Pages write it again in their reader's format.
func moneyTexts(displays []target.Display) map[string]string {
	texts := map[string]string{}
	for _, d := range displays {
		if d.IsAmount() {
			texts["params."+d.Name] = i18n.English.Money(d.Amount, d.Currency)
		}
	}
	return texts
}
