package lifecycle

import (
	"bytes"
	"cmp"
	"slices"
)

// Writes that share a turn key go one at a time, in the order of submission. Each is then checked against
// the object as the one before it left it. A write has a key for its bound object, and one for its resource if its tool says `serialize`.

// TurnKeys returns o's keys. The store's claim leaves out an operation while another holds one of them, or waits for it and came first.
func (o *Operation) TurnKeys() (keys [][]byte) {
	for _, key := range [][]byte{o.SerialKey, o.ObjectKey} {
		if key != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// SharesTurnWithAny reports whether another of these operations has one of o's keys.
func (o *Operation) SharesTurnWithAny(others []*Operation) bool {
	return slices.ContainsFunc(others, func(other *Operation) bool {
		sharesResource := o.SerialKey != nil && bytes.Equal(o.SerialKey, other.SerialKey)
		sharesObject := o.ObjectKey != nil && bytes.Equal(o.ObjectKey, other.ObjectKey)
		return other.ID != o.ID && (sharesResource || sharesObject)
	})
}

// TakesTurns reports whether the tool's operations have a turn key.
func (t *Tool) TakesTurns() bool { return t.Serialize || t.NameTurn != nil && !t.IsRead }

// setTurnKeys names the resource and the object at that target as the tool does now, which for a write already sent may not be as they were stored.
func (c *Change) setTurnKeys(tool *Tool, target string) {
	if tool.Serialize {
		resource := cmp.Or(tool.NameResource(c.Operation), c.Revision.Resource)
		c.SerialKey = Fingerprint(target, []byte(resource))
	}
	if tool.NameTurn != nil && !tool.IsRead {
		c.ObjectKey = Fingerprint(target+" object", []byte(tool.NameTurn(c.Operation)))
	}
}

func (o *Operation) hasTurnKeysOf(other *Operation) bool {
	return bytes.Equal(o.SerialKey, other.SerialKey) && bytes.Equal(o.ObjectKey, other.ObjectKey)
}
