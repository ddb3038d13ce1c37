package seal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"testing"
)

func TestPartsComeBackAsTheyWere(t *testing.T) {
	parts := [][]byte{[]byte(`{"summary":"政策"}`), nil, {0, 0xFF}, bytes.Repeat([]byte("long "), 200_000)}
	for _, pack := range []func(...[]byte) []byte{Seal, Wrap} {
		got := [4][]byte{1: []byte("stale")}
		if err := Open(pack(parts...), &got[0], &got[1], &got[2], &got[3]); err != nil || got[1] != nil {
			t.Fatalf("the empty part is %q: %v", got[1], err)
		}
		for i, part := range parts {
			if !bytes.Equal(got[i], part) {
				t.Errorf("part %d is %.40q", i, got[i])
			}
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	sealed, wrapped := Seal([]byte("a record"), []byte("its events")), Wrap([]byte("a record"), []byte("its events"))
	flipped := bytes.Clone(sealed)
	flipped[len(flipped)-6] ^= 1
	for _, damaged := range [][]byte{sealed[:len(sealed)-1], flipped, wrapped[:len(wrapped)-1], {}, []byte("{}")} {
		if err := Open(damaged, new([]byte), new([]byte)); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q gives %v", damaged, err)
		}
	}
}

// Databases hold such values for years.
func TestTheStoredFormatDoesNotMove(t *testing.T) {
	if sum := fmt.Sprintf("%x", sha256.Sum256(dictionary)); sum != "133e11a8e8c45adcd5b7a8fb4979d9737003b846ee03dbdc25999a72c36e9041" {
		t.Errorf("the dictionary has changed, to %s", sum)
	}
	stored, _ := hex.DecodeString("28b52ffd05000165000010217d02400196c4962f9e03aa3863dd")
	var record, events []byte
	if err := Open(stored, &record, &events); err != nil || string(record) != `{"summary":"","digest":"sha256:"}` || string(events) != "Rejected." {
		t.Errorf("got %q and %q: %v", record, events, err)
	}
}
