package schema

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// rootAddress stands in for the $id of a schema that has none. Nothing is ever fetched.
const rootAddress = "https://params.invalid/"

// location is a schema within the source.
type location struct {
	schema any
	// key is where it lies in the configuration.
	key string
	// base is the address that its references are relative to.
	base string
}

func (p location) child(key string, schema any) location {
	child := location{schema: schema, key: key, base: p.base}
	child.base, _ = join(p.base, child.id())
	return child
}

func (p location) text(keyword string) string {
	schema, _ := p.schema.(map[string]any)
	text, _ := schema[keyword].(string)
	return text
}

// id returns the $id, which draft 4 spells without the $.
func (p location) id() string { return cmp.Or(p.text("$id"), p.text("id")) }

// join resolves ref against base, and splits off its fragment.
func join(base, ref string) (address, fragment string) {
	address, fragment, _ = strings.Cut(ref, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	if address == "" {
		return base, fragment
	}
	if from, err := url.Parse(base); err == nil {
		if to, err := from.Parse(address); err == nil {
			address = to.String()
		}
	}
	return address, fragment
}

// index knows every schema in the source, whether or not anything refers to it.
type index struct {
	report Reporter
	root   location
	// named holds schemas by "address#anchor". The anchor is empty for one that has its own $id.
	named map[string]location
	// dynamicAnchors counts the uses of each name.
	dynamicAnchors map[string]int
	checked        map[string]bool
}

func (x *index) add(p location) {
	schema, _ := p.schema.(map[string]any)
	x.check(p)
	address, oldAnchor, _ := strings.Cut(p.id(), "#")
	if address != "" {
		x.name(p.base+"#", p)
	}
	for _, anchor := range []string{oldAnchor, p.text("$anchor"), p.text("$dynamicAnchor")} {
		if anchor != "" && !strings.HasPrefix(anchor, "/") {
			x.name(p.base+"#"+anchor, p)
		}
	}
	x.dynamicAnchors[p.text("$dynamicAnchor")]++
	for _, keyword := range sortedKeys(schema) {
		mapSchemas(p.key+"."+keyword, keyword, schema[keyword], func(key string, child any) any {
			x.add(p.child(key, child))
			return nil
		})
	}
}

func (x *index) name(name string, p location) {
	if other, taken := x.named[name]; taken && other.key != p.key {
		x.report.Errorf(p.key, "has the same $id or anchor as %s", other.key)
		return
	}
	x.named[name] = p
}

// check checks a schema's keywords, once however often it is reached.
func (x *index) check(p location) {
	if schema, ok := p.schema.(map[string]any); ok && !x.checked[p.key] {
		x.checked[p.key] = true
		checkKeywords(p.key, schema, x.report)
	}
}

// resolve finds the schema that a $ref or a $dynamicRef names.
func (x *index) resolve(from location, ref string, dynamic bool) (location, error) {
	address, fragment := join(from.base, ref)
	target, found := x.named[address+"#"+fragment]
	if resource, known := x.named[address+"#"]; known && strings.HasPrefix(fragment, "/") {
		target, found = resource.follow(jsontext.Pointer(fragment))
	}
	if !found {
		return target, fmt.Errorf("%q names nothing in this schema", ref)
	}
	if !dynamic || fragment == "" || target.text("$dynamicAnchor") != fragment || x.dynamicAnchors[fragment] == 1 {
		return target, nil
	}
	// The outermost anchor of that name wins, and only the root's is outermost on every path.
	if outermost := x.named[x.root.base+"#"+fragment]; outermost.text("$dynamicAnchor") == fragment {
		return outermost, nil
	}
	return target, fmt.Errorf("%q could name several schemas; use $ref", ref)
}

func (p location) follow(pointer jsontext.Pointer) (location, bool) {
	for token := range pointer.Tokens() {
		object, _ := p.schema.(map[string]any)
		list, _ := p.schema.([]any)
		if member, found := object[token]; found {
			p = p.child(p.key+"."+token, member)
		} else if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(list) {
			p = p.child(fmt.Sprintf("%s[%d]", p.key, i), list[i])
		} else {
			return p, false
		}
	}
	return p, true
}
