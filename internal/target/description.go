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
	// Amount and Currency are set for money. The amount is in whole units, such as dollars.
	Amount   decimal.Decimal `json:"amount,omitzero"`
	Currency string          `json:"currency,omitzero"`
	// From is the text that a diff starts from.
	From string `json:"from,omitzero"`
}
