package openapi

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// separators join the items of a list that does not explode, by the parameter's style.
var separators = map[string]string{"": ",", "form": ",", "spaceDelimited": " ", "pipeDelimited": "|"}

// explodes reports whether each item or property gets a query key of its own.
func explodes(p *openapi3.Parameter) bool {
	if p.Explode != nil {
		return *p.Explode
	}
	return p.Style == "" || p.Style == "form"
}

func (r *request) addQuery(p *openapi3.Parameter, s object) error {
	separator := separators[p.Style]
	switch {
	case r.query.Has(p.Name):
		return errors.New("has the key of another")
	case !r.named.mayBe(s, "array"):
		r.query.Set(p.Name, braced(r.declare(p, s)))
		return nil
	case separator == "":
		return fmt.Errorf("is a list in the style %s", p.Style)
	case slices.ContainsFunc(r.named.variants(s), func(v object) bool { return !r.isScalar(asObject(v["items"])) }):
		return errors.New("is a list of lists or objects")
	case explodes(p):
		r.query.Set(p.Name, braced(r.declare(p, s)))
		return nil
	case r.named.mayBe(s, "string") || r.named.mayBe(s, "integer") || r.named.mayBe(s, "number"):
		return errors.New("may or may not be a list to be joined")
	}
	join := ".join('" + separator + "')"
	if asObject(s["items"])["type"] != "string" {
		join = ".map(each, string(each))" + join
	}
	if !p.Required {
		join = ".optMap(all, all" + join + ")"
	}
	r.query.Set(p.Name, braced(r.declare(p, s)+join))
	return nil
}

// addQueryObject needs the object's properties by name, since no value may add a query key.
func (r *request) addQueryObject(p *openapi3.Parameter, s object) error {
	properties := r.named.properties(s)
	names := slices.Sorted(maps.Keys(properties))
	keyOf := func(name string) string { return name }
	if p.Style == "deepObject" {
		keyOf = func(name string) string { return p.Name + "[" + name + "]" }
	} else if !explodes(p) {
		return errors.New("is an object joined into one value")
	}
	isOpen := slices.ContainsFunc(r.named.variants(s), func(v object) bool {
		return v["additionalProperties"] != nil && v["additionalProperties"] != false ||
			v["type"] != nil && v["type"] != "object"
	})
	isUnfit := func(name string) bool { return !r.isScalar(asObject(properties[name])) || r.query.Has(keyOf(name)) }
	if isOpen || len(names) == 0 || slices.ContainsFunc(names, isUnfit) {
		return errors.New("is an object without a fixed list of plain properties")
	}
	expression := r.declare(p, s)
	for _, name := range names {
		r.query.Set(keyOf(name), braced(expression+selector(name, true)))
	}
	return nil
}
