package lifecycle

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/countersign/countersign/internal/target"
)

// Turn has an operation's turn keys. Writes that share one go one at a time, in the order of submission, so that each
// is checked against the object as the one before it left it.
type Turn struct {
	// SerialKey names the resource, if the tool says `serialize`. ObjectKey names the bound object.
	SerialKey []byte `json:"serial_key,omitzero"`
	ObjectKey []byte `json:"object_key,omitzero"`
}

// TurnKeys returns o's keys. No claim takes o while another operation holds one, or is ahead in line for it.
func (o *Brief) TurnKeys() [][]byte {
	return slices.DeleteFunc([][]byte{o.SerialKey, o.ObjectKey}, func(key []byte) bool { return key == nil })
}

func (o *Brief) SharesTurnWithAny(others []*Brief) bool {
	return slices.ContainsFunc(others, func(other *Brief) bool {
		sharesResource := o.SerialKey != nil && bytes.Equal(o.SerialKey, other.SerialKey)
		sharesObject := o.ObjectKey != nil && bytes.Equal(o.ObjectKey, other.ObjectKey)
		return other.ID != o.ID && (sharesResource || sharesObject)
	})
}

func takesTurns(tool *target.Tool) bool {
	return tool.Serialize || tool.Object != nil && !tool.IsRead()
}

// setTurnKeys names the resource and the object as the tool does now. The stored names may be out of date.
func (c *Change) setTurnKeys(tool *target.Tool, heldAt string) {
	if tool.Serialize {
		resource, _ := tool.Apply(c.Input(c.Revision)).NameResource() // Without one, the stored name stands.
		c.SerialKey = Fingerprint(heldAt, []byte(cmp.Or(resource, c.Revision.Resource)))
	}
	if tool.Object != nil && !tool.IsRead() {
		c.ObjectKey = Fingerprint(heldAt+" object", []byte(c.templates(tool).NameTurn()))
	}
}

func (o *Brief) hasTurnKeysOf(other *Brief) bool {
	return bytes.Equal(o.SerialKey, other.SerialKey) && bytes.Equal(o.ObjectKey, other.ObjectKey)
}
