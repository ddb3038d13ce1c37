package msg

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// pinnedFile has a line for each message that events store: its ID, a tab and its English.
const pinnedFile = "testdata/events.txt"

var pin = flag.Bool("pin", false, "add the new messages of events.go to "+pinnedFile)

// `audit verify` compares a stored message's English with the event's hashed note, so a
// reworded message would fail every event that holds it. New messages pass: pin them with -pin.
func TestStoredMessagesKeepTheirIDAndEnglish(t *testing.T) {
	pinned, err := os.ReadFile(pinnedFile)
	if err != nil {
		t.Fatal(err)
	}
	isPinned := map[string]bool{}
	for line := range strings.Lines(string(pinned)) {
		id, want, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		isPinned[id] = true
		if english[id] != want {
			t.Errorf("%s is now %q, but events were stored with %q; restore it, and define a new ID", id, english[id], want)
		}
	}
	for _, d := range definitionsIn(t, "events.go") {
		if !isPinned[d.id] {
			t.Logf("%s is not pinned; run go test ./internal/msg -pin", d.id)
			pinned = fmt.Appendf(pinned, "%s\t%s\n", d.id, english[d.id])
		}
	}
	if *pin {
		if err := os.WriteFile(pinnedFile, pinned, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// go vet cannot check these formats, since they reach fmt through a map.
func TestEachFormatFitsItsArgumentTypes(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	var all []definition
	for _, name := range files {
		if name != "message.go" && name != "kinds.go" && !strings.HasSuffix(name, "_test.go") {
			all = append(all, definitionsIn(t, name)...)
		}
	}
	for _, d := range all {
		m := Message{ID: d.id}
		for _, name := range d.types {
			m.Args = append(m.Args, map[string]any{"int": 1, "string": "a", "Message": Submitted}[name])
		}
		if strings.Contains(m.String(), "%!") {
			t.Errorf("%s gives %q", d.id, m)
		}
	}
}

type definition struct {
	id    string
	types []string
}

// definitionsIn finds the calls of define, define1 and so on in a source file.
func definitionsIn(t *testing.T, name string) (found []definition) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		var names []string // The function's, then its type arguments'.
		for part := range ast.Preorder(call.Fun) {
			if ident, ok := part.(*ast.Ident); ok {
				names = append(names, ident.Name)
			}
		}
		if strings.HasPrefix(names[0], "define") {
			id, _ := strconv.Unquote(call.Args[0].(*ast.BasicLit).Value)
			found = append(found, definition{id, names[1:]})
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s defines no message", name)
	}
	return found
}
