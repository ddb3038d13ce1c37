package target

import "github.com/shopspring/decimal"

// Description is what pages say of a call. It only informs: no approval is bound to it, and nothing of it is sent.
type Description struct {
	Summary  string
	Facts    []Fact
	Displays []Display
}

// Fact is a labelled value that is shown to the approver, usually from the object.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// The ways to show a value.
const (
	AsMoney = "money"
	AsDate  = "date"
	AsCode  = "code"
	AsDiff  = "diff"
)

// Display says how to show one parameter or fact. It is stored with the revision,
// so that a later change of currency or scale cannot misstate what was sent.
type Display struct {
	// Name is the parameter's, or the fact's label.
	Name   string `json:"name"`
	IsFact bool   `json:"fact,omitzero"`
	As     string `json:"as"`
	// Money and Scale are set for money. Scale is how many of the value's last digits are the fraction.
	Money
	Scale int32 `json:"scale,omitzero"`
	// From is the text that a diff starts from.
	From string `json:"from,omitzero"`
}

// Money is an amount in whole units, such as dollars.
type Money struct {
	Amount   decimal.Decimal `json:"amount,omitzero"`
	Currency string          `json:"currency,omitzero"`
}

// IsAmount reports whether d is for a parameter that is money.
func (d Display) IsAmount() bool { return d.As == AsMoney && !d.IsFact }

// Amounts lists the parameters that are money.
func (d Description) Amounts() (amounts []Money) {
	for _, display := range d.Displays {
		if display.IsAmount() {
			amounts = append(amounts, display.Money)
		}
	}
	return amounts
}

// Destination is where the arguments of an egress call go.
type Destination struct {
	// Host is empty unless they go to exactly one.
	Host string
	// Link is set if the call consists of that address and nothing else.
	Link string
	// IsNowhere is set if the tool says that this call reaches nobody.
	IsNowhere bool
}
