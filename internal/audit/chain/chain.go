// Package chain links events by their hashes. It does no I/O.
//
// Events form chains: one for each operation, and one for each stream of
// refusals, sign-ins, keys or pauses. An event's hash covers the one before it,
// and the chain's head is stored outside the log, so a changed, removed or
// reordered event shows. Chains are independent, so there is no global lock.
//
// Free text and anything from a target goes in Evidence, which retention may
// erase; only its hash is chained.
package chain

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/countersign/countersign/internal/msg"
)

// System is the actor of whatever Countersign does by itself.
const System = "system"

// Erased is the kind of the event after which a chain's earlier evidence is gone.
const Erased = "erased"

// Event is one fact in the log.
type Event struct {
	Chain       string
	Seq         int
	At          time.Time
	Kind, Actor string
	// State and Digest are the operation's, after the event. Streams have neither.
	State, Digest string
	// Note is a sentence in our own words, in English. It holds no parameters.
	Note string
	// StoredMessage is Note as an encoded msg.Message, so that it can be shown in other
	// languages. Events of storage format 1 have none. It is neither hashed nor exported;
	// verification compares its English with the hashed Note.
	StoredMessage []byte `db:"message"`
	// Message is the input from which Append sets Note and StoredMessage.
	Message msg.Message `db:"-"`
	// Evidence is a JSON object, or nil.
	Evidence                 []byte
	EvidenceHash, Prev, Hash []byte
}

// Head is the last link of a chain. The zero Head is an empty chain.
type Head struct {
	Seq  int       `json:"seq"`
	At   time.Time `json:"at"`
	Hash []byte    `json:"hash"`
}

// Append links e to the chain, and returns it complete. Times never run
// backwards within a chain, so time order is chain order.
func (h *Head) Append(e Event) Event {
	e.Seq, e.Prev = h.Seq+1, h.Hash
	e.At = e.At.UTC().Truncate(time.Microsecond)
	if e.At.Before(h.At) {
		e.At = h.At.UTC()
	}
	if !e.Message.IsZero() {
		e.Note, e.StoredMessage = e.Message.String(), e.Message.Encode()
	}
	e.Actor, e.Note = Storable(e.Actor), Storable(e.Note)
	if e.Evidence != nil {
		sum := sha256.Sum256(e.Evidence)
		e.EvidenceHash = sum[:]
	}
	e.Hash = e.Sum()
	*h = Head{Seq: e.Seq, At: e.At, Hash: e.Hash}
	return e
}

// Sum is SHA-256 over the fields below, each after its length in four big-endian bytes.
func (e Event) Sum() []byte {
	input := make([]byte, 0, 512)
	for _, field := range [...]string{
		string(e.Prev), e.Chain, strconv.Itoa(e.Seq), strconv.FormatInt(e.At.UnixMicro(), 10),
		e.Kind, e.Actor, e.State, e.Digest, e.Note, string(e.EvidenceHash),
	} {
		input = append(binary.BigEndian.AppendUint32(input, uint32(len(field))), field...)
	}
	sum := sha256.Sum256(input)
	return sum[:]
}

// Storable replaces NUL and invalid UTF-8, which a PostgreSQL text column refuses, with U+FFFD.
func Storable(text string) string {
	return strings.Map(func(r rune) rune { return cmp.Or(r, unicode.ReplacementChar) }, text)
}

// Wording returns the stored message, if this binary knows it and it says what Note does. Otherwise it returns Note.
func (e Event) Wording() msg.Message {
	var stored msg.Message
	if json.Unmarshal(e.StoredMessage, &stored) != nil || !stored.IsKnown() || Storable(stored.String()) != e.Note {
		return msg.Verbatim(e.Note)
	}
	return stored
}

// MessageMatchesNote reports whether StoredMessage's English equals Note. A missing message passes, and
// so does one with an ID that this binary does not know, since that is never shown.
func (e Event) MessageMatchesNote() bool {
	var stored msg.Message
	if e.StoredMessage != nil && json.Unmarshal(e.StoredMessage, &stored) != nil {
		return false
	}
	return !stored.IsKnown() || Storable(stored.String()) == e.Note
}
