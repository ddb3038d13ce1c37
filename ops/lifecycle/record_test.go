package lifecycle

import (
	"encoding"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// storedNames lists the path of each JSON member of a type, with its options.
func storedNames(prefix string, t reflect.Type) (names []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return nil
	}
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		name, _, _ := strings.Cut(tag, ",")
		switch {
		case !field.IsExported() || tag == "-":
		case field.Anonymous && name == "":
			names = append(names, storedNames(prefix, field.Type)...)
		case field.Type.PkgPath() == "github.com/countersign/countersign/internal/msg": // It has tests of its own.
			names = append(names, prefix+tag)
		default:
			names = append(names, prefix+tag)
			names = append(names, storedNames(prefix+name+".", field.Type)...)
		}
	}
	return names
}

func TestStoredNamesNeverChange(t *testing.T) {
	pinned, err := os.ReadFile("testdata/record.txt")
	if err != nil {
		t.Fatal(err)
	}
	want, got := strings.Fields(string(pinned)), storedNames("", reflect.TypeFor[Record]())
	for _, name := range want {
		if !slices.Contains(got, name) {
			t.Errorf("stored records have %s, which Record has lost", name)
		}
	}
	for i, name := range got {
		if !slices.Contains(want, name) {
			t.Errorf("add %s to testdata/record.txt", name)
		}
		if slices.Contains(got[:i], name) {
			t.Errorf("two fields are stored as %s", name)
		}
	}
}

func TestAFeaturesFieldsAreStoredInline(t *testing.T) {
	var r Record
	stored := `{"marker":"m","key":"k","cancel_requested":true,"copies":2,"forgotten":{"ending":"rejected"}}`
	if err := json.Unmarshal([]byte(stored), &r, json.RejectUnknownMembers(true)); err != nil {
		t.Fatal(err)
	}
	if r.Marker != "m" || !r.CancelRequested || r.Copies != 2 || r.RestoreRisk.DeferredState != Rejected {
		t.Errorf("it is read as %+v", r)
	}
}
