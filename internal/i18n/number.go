package i18n

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// WithNumbersOf returns l, writing numbers as the first language of an Accept-Language header does.
// That need not be a language that we have words for.
func (l *Locale) WithNumbersOf(accepted string) *Locale {
	tags, _, _ := language.ParseAcceptLanguage(accepted) // A malformed one names no language.
	if len(tags) == 0 {
		return l
	}
	base, script, region := tags[0].Raw()
	own := *l
	own.Numbers, _ = language.Compose(base, script, region) // They are parts of a valid tag.
	return &own
}

// printer writes Latin digits, which are the ones that a request carries.
func (l *Locale) printer() *message.Printer {
	tag, _ := l.Numbers.SetTypeForKey("nu", "latn") // Both are valid.
	return message.NewPrinter(tag)
}

// Number writes n exactly, with at least that many decimal places. The library would round it to a float.
func (l *Locale) Number(n decimal.Decimal, places int) string {
	printer := l.printer()
	text, fraction, _ := strings.Cut(n.Abs().String(), ".")
	if whole := n.Abs().BigInt(); whole.IsInt64() {
		text = printer.Sprint(number.Decimal(whole.Int64()))
	}
	fraction += strings.Repeat("0", max(places-len(fraction), 0))
	if fraction != "" {
		point := strings.Trim(printer.Sprint(number.Decimal(1.5)), "15")
		text += point + fraction
	}
	if n.IsNegative() {
		return "-" + text
	}
	return text
}

// Places is how many decimal places n needs.
func Places(n decimal.Decimal) int {
	_, fraction, _ := strings.Cut(n.String(), ".")
	return len(fraction)
}

// Count writes a whole number.
func (l *Locale) Count(n int) string { return l.printer().Sprint(number.Decimal(n)) }

// Currency returns what stands before an amount in the currency with that code, and its usual decimal places.
func (l *Locale) Currency(code string) (prefix string, places int) {
	prefix, places = code, 2
	if unit, err := currency.ParseISO(code); err == nil {
		prefix = l.printer().Sprint(currency.Symbol(unit))
		places, _ = currency.Standard.Rounding(unit)
	}
	if last, _ := utf8.DecodeLastRuneInString(prefix); unicode.IsLetter(last) {
		prefix += " "
	}
	return prefix, places
}

// Money writes an amount exactly, as in $1,200.50.
func (l *Locale) Money(amount decimal.Decimal, code string) string {
	prefix, places := l.Currency(code)
	if amount.IsNegative() {
		prefix = "-" + prefix
	}
	return prefix + l.Number(amount.Abs(), places)
}

// grouped is a large count, which fills in a %d with its separators.
type grouped string

func (g grouped) Format(out fmt.State, _ rune) { _, _ = out.Write([]byte(g)) }

// withSeparators prepares the arguments of a format.
func (l *Locale) withSeparators(args []any) []any {
	prepared := make([]any, len(args))
	for i, arg := range args {
		prepared[i] = arg
		if n, isCount := arg.(int); isCount && n >= 1000 {
			prepared[i] = grouped(l.Count(n))
		}
	}
	return prepared
}
