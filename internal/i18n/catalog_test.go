package i18n

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/msg"
)

// wanted returns every message in the source, with its plural if it has one.
func wanted(t *testing.T) map[string]string {
	messages := map[string]string{}
	for _, format := range msg.Formats() {
		messages[format] = ""
	}
	for _, dir := range []string{".", "../notify", "../../web", "../../handlers"} {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			if err != nil {
				return err
			}
			for node := range ast.Preorder(file) {
				if formats := formatsIn(t, path, node); len(formats) > 0 {
					messages[formats[0]] = strings.Join(formats[1:], "")
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return messages
}

// formatsIn returns the formats of a call of T or N, from a locale or from package ui.
func formatsIn(t *testing.T, path string, node ast.Node) (formats []string) {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return nil
	}
	name, _ := call.Fun.(*ast.Ident)
	if method, ok := call.Fun.(*ast.SelectorExpr); ok {
		name = method.Sel
	}
	args, count := call.Args, map[string]int{"T": 1, "N": 2}[name.String()]
	if count > 0 && fmt.Sprint(args[0]) == "ctx" {
		args = args[1:]
	}
	for _, arg := range args[:count] {
		literal, ok := arg.(*ast.BasicLit)
		if _, passedOn := arg.(*ast.Ident); !ok && (!passedOn || filepath.Base(path) != "language.go") {
			t.Errorf("%s calls %s with a format that is not a literal", path, name)
		} else if ok {
			format, _ := strconv.Unquote(literal.Value)
			formats = append(formats, format)
		}
	}
	return formats
}

var slot = regexp.MustCompile(`%%|%(?:\[(\d)\])?(\.\d+)?(?:\[(\d)\])?([a-z])|\{\d\}`)

// slots lists what a format takes, whatever the order in which it uses them.
func slots(format string) (found []string) {
	next := 1
	for _, match := range slot.FindAllStringSubmatch(format, -1) {
		if index, err := strconv.Atoi(match[1] + match[3]); err == nil {
			next = index
		}
		if match[4] != "" {
			found, next = append(found, fmt.Sprint(next, match[2], match[4])), next+1
		} else if match[0] != "%%" {
			found = append(found, match[0])
		}
	}
	slices.Sort(found)
	return found
}

// What this prints for a missing message can be pasted into the catalog.
func TestEachCatalogHasEveryMessageAndNoOther(t *testing.T) {
	messages := wanted(t)
	if len(messages) < 500 || len(Locales) < 2 {
		t.Fatalf("found only %d messages and %d locales", len(messages), len(Locales))
	}
	for _, l := range Locales[1:] {
		have := l.messages.GetDomain().GetTranslations()
		delete(have, "") // The header.
		var missing strings.Builder
		for _, id := range slices.Sorted(maps.Keys(messages)) {
			translation, plural := have[id], messages[id]
			delete(have, id)
			switch {
			case (translation == nil || !translation.IsTranslated()) && plural != "":
				fmt.Fprintf(&missing, "\nmsgid %q\nmsgid_plural %q\nmsgstr[0] \"\"\n", id, plural)
			case translation == nil || !translation.IsTranslated():
				fmt.Fprintf(&missing, "\nmsgid %q\nmsgstr \"\"\n", id)
			case plural != "":
				id = plural
				fallthrough
			default:
				if last := translation.Trs[len(translation.Trs)-1]; !slices.Equal(slots(last), slots(id)) {
					t.Errorf("%s: %q does not take the arguments of %q", l.Tag, last, id)
				}
			}
		}
		if missing.Len() > 0 {
			t.Errorf("%s lacks these:\n%s", l.Tag, &missing)
		}
		for id := range have {
			t.Errorf("%s has %q, which nothing uses", l.Tag, id)
		}
	}
}
