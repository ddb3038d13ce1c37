package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/importer"
)

// These bound one operation's request, with all that it refers to.
const (
	maxDepth         = 100
	maxRequestValues = 100_000
)

var (
	errTooDeep   = fmt.Errorf("it is nested over %d levels deep, or its references go round in a circle", maxDepth)
	errOtherFile = errors.New("no other file is read")
	errTooLarge  = fmt.Errorf("its request is described by over %d values", maxRequestValues)
)

// load gives the library a description of this operation alone, and returns it in the terms of
// OpenAPI 3. The library refuses a whole description for one flaw, which then costs only the operations that have it.
func (d *document) load(op operation) (loaded *openapi3.T, err error) {
	source, err := d.extract(op)
	if err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil { // The library assumes in places that a description is valid.
			loaded, err = nil, fmt.Errorf("it is not valid OpenAPI: %v", cause)
		}
	}()
	loader := openapi3.NewLoader()
	loader.ReadFromURIFunc = func(*openapi3.Loader, *url.URL) ([]byte, error) { return nil, errOtherFile }
	if d.isSwagger() {
		var swagger openapi2.T
		err = json.Unmarshal(source, &swagger)
		if err == nil {
			loaded, err = openapi2conv.ToV3WithLoader(&swagger, loader, nil)
		}
	} else {
		loaded, err = loader.LoadFromData(source)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid OpenAPI: %w", err)
	}
	return loaded, nil
}

// extractor copies an operation's request, and the schemas that it refers to.
type extractor struct {
	*document
	schemas object
	// names gives each reference's name in schemas.
	names map[string]string
	// pending are the references whose schemas are still to be copied.
	pending []string
	values  int
	err     error
}

// extract returns a description whose only operation is POST /, with op's parameters and body.
func (d *document) extract(op operation) ([]byte, error) {
	x := &extractor{document: d, schemas: object{}, names: map[string]string{}}
	parameters := x.parameters(op)
	request := object{"parameters": parameters}
	alone := object{"info": object{"title": "", "version": ""}, "paths": object{"/": object{"post": request}}}
	if d.isSwagger() {
		request["consumes"] = x.consumes(op, parameters)
		alone["swagger"], alone["definitions"] = d.version, x.schemas
	} else {
		if body := op.source["requestBody"]; body != nil {
			request["requestBody"] = x.copy(body, false, 0)
		}
		alone["openapi"], alone["components"] = d.version, object{"schemas": x.schemas}
	}
	for i := 0; i < len(x.pending) && x.err == nil; i++ {
		found, _ := x.find(x.pending[i]) // It was found when it was added.
		x.schemas[x.names[x.pending[i]]] = x.copy(found, false, 0)
	}
	if x.err != nil {
		return nil, x.err
	}
	return json.Marshal(alone)
}

// parameters returns those of the path and of the operation, which override them.
func (x *extractor) parameters(op operation) []object {
	all := []object{}
	for _, source := range slices.Concat(asList(op.item["parameters"]), asList(op.source["parameters"])) {
		p := asObject(x.copy(source, false, 0))
		if p["type"] == "array" && p["in"] == "query" {
			switch p["collectionFormat"] {
			case nil: // The library would take the default of OpenAPI 3, which differs.
				p["collectionFormat"] = "csv"
			case "tsv":
				x.err = fmt.Errorf("its parameter %v is separated by tabs", p["name"])
			}
		}
		all = append(slices.DeleteFunc(all, func(other object) bool {
			return asText(other["name"]) == asText(p["name"]) && asText(other["in"]) == asText(p["in"])
		}), p)
	}
	return all
}

// consumes returns the media types of a body in OpenAPI 2.0. The description's default is often wrong for a form.
func (x *extractor) consumes(op operation, parameters []object) []any {
	types := asList(op.inherited(x.document, "consumes"))
	switch {
	case slices.ContainsFunc(parameters, func(p object) bool { return p["type"] == "file" }):
		return []any{multipartType}
	case !slices.ContainsFunc(parameters, func(p object) bool { return p["in"] == "formData" }):
		return types
	case slices.Contains(types, any(multipartType)) && !slices.Contains(types, any(formType)):
		return []any{multipartType}
	default:
		return []any{formType}
	}
}

var (
	// namingKeys hold mappings whose keys are names that the author chose, and no keywords.
	namingKeys = strings.Fields(`properties patternProperties dependentSchemas dependentRequired content encoding`)
	// dataKeys hold values, in which "$ref" means nothing.
	dataKeys = []string{"default", "enum", "const"}
	// unusedKeys hold what a tool does not need. What a reference names under $defs is copied by itself.
	unusedKeys = []string{"example", "examples", "externalDocs", "xml", "$defs", "definitions", "$id", "$schema"}
)

// copy copies a part of the description. If hasNames, its keys are no keywords.
func (x *extractor) copy(value any, hasNames bool, depth int) any {
	x.values++
	if x.values > maxRequestValues {
		x.err = errTooLarge
	} else if depth > maxDepth {
		x.err = errTooDeep
	}
	if x.err != nil {
		return nil
	}
	switch value := value.(type) {
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = x.copy(item, false, depth+1)
		}
		return copied
	case object:
		return x.copyObject(value, hasNames, depth)
	default:
		return value
	}
}

func (x *extractor) copyObject(source object, hasNames bool, depth int) any {
	copied := object{}
	for _, key := range slices.Sorted(maps.Keys(source)) {
		switch {
		case hasNames:
			copied[key] = x.copy(source[key], false, depth+1)
		case slices.Contains(dataKeys, key), key == "x-nullable":
			copied[key] = protectNumbers(source[key])
		case key == "discriminator":
		case !slices.Contains(unusedKeys, key) && !strings.HasPrefix(key, "x-"):
			copied[key] = x.copy(source[key], slices.Contains(namingKeys, key), depth+1)
		}
	}
	if hasNames {
		return copied
	}
	// With a discriminator, the choices need not exclude each other.
	if source["discriminator"] != nil && copied["oneOf"] != nil && copied["anyOf"] == nil {
		copied["anyOf"] = copied["oneOf"]
		delete(copied, "oneOf")
	}
	if ref, isRef := copied["$ref"].(string); isRef {
		delete(copied, "$ref")
		return x.copyReferred(ref, copied, depth)
	}
	return copied
}

// namesASchema matches a reference into the named schemas, or into the `schema` of another part.
// A part may itself be named "schema".
var namesASchema = regexp.MustCompile(
	`^#/definitions/|/schemas/|^#(/[^/]*){3,}/schema(/|$)|^#/(parameters|responses)/[^/]*/schema(/|$)`)

// copyReferred keeps a reference to a schema, which may be recursive, and replaces any other by what it names.
func (x *extractor) copyReferred(ref string, siblings object, depth int) any {
	found, err := x.find(ref)
	if err == nil {
		_, err = x.follow(found) // The library takes a circle of references for an empty schema.
	}
	if err != nil {
		x.err = err
		return nil
	}
	if !namesASchema.MatchString(ref) {
		return x.copy(found, false, depth+1)
	}
	if x.names[ref] == "" {
		name := importer.Name(ref[strings.LastIndex(ref, "/")+1:])
		name = importer.Unique(name, func(name string) bool { return name == "" || x.schemas[name] != nil })
		x.names[ref] = name
		x.schemas[name] = object{}
		x.pending = append(x.pending, ref)
	}
	reference := object{"$ref": schemasPrefix + x.names[ref]}
	if x.isSwagger() {
		reference["$ref"] = "#/definitions/" + x.names[ref]
	}
	if len(siblings) == 0 {
		return reference
	}
	siblings["allOf"] = append(asList(siblings["allOf"]), reference) // The library would drop the siblings of a $ref.
	return siblings
}

// The library reads every number as a float64, which would change a 64-bit ID in an enum.
// So a long whole number passes through it as a string with this prefix.
const numberPrefix = "\x00number:"

var (
	longNumber      = regexp.MustCompile(`^-?\d{16,}$`)
	protectedNumber = regexp.MustCompile(`"\\u0000number:(-?\d+)"`)
)

// protectNumbers takes the value of default, const or enum.
func protectNumbers(value any) any {
	switch value := value.(type) {
	case []any:
		protected := make([]any, len(value))
		for i, item := range value {
			protected[i] = protectNumbers(item)
		}
		return protected
	case string, object, float64:
	default:
		if digits := expr.Format(value); longNumber.MatchString(digits) {
			return numberPrefix + digits
		}
	}
	return value
}

func restoreNumbers(encoded []byte) []byte { return protectedNumber.ReplaceAll(encoded, []byte("$1")) }
