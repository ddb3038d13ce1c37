package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/countersign/countersign/internal/importer"
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
	bytesType     = "application/octet-stream"
)

// bare returns a media type without its parameters.
func bare(mediaType string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// The kinds of media type, the most preferred first.
const (
	plainJSON = iota
	otherJSON
	jsonPatch
	form
	anyType
	multipart
	raw
	unsendable
)

// preference ranks the media types that a body may be sent in.
func preference(mediaType string) int {
	mediaType = bare(mediaType)
	switch {
	case strings.Contains(mediaType, "{"): // It would be a template in the Content-Type header.
		return unsendable
	case mediaType == jsonType:
		return plainJSON
	case mediaType == "application/json-patch+json": // Of the kinds of patch, this one has the least usual shape.
		return jsonPatch
	case strings.HasSuffix(mediaType, "json") && !strings.HasSuffix(mediaType, "ndjson"):
		return otherJSON
	case mediaType == formType:
		return form
	case mediaType == "*/*":
		return anyType
	case mediaType == multipartType:
		return multipart
	case strings.HasPrefix(mediaType, "multipart/"):
		return unsendable
	default:
		return raw
	}
}

func (r *request) addBody(body *openapi3.RequestBody) error {
	byPreference := func(a, b string) int { return preference(a) - preference(b) }
	mediaType := slices.MinFunc(slices.Sorted(maps.Keys(body.Content)), byPreference)
	content := cmp.Or(body.Content[mediaType], &openapi3.MediaType{})
	s, err := plain(content.Schema)
	key, param := "json", &openapi3.Parameter{Name: "body", In: "body", Description: body.Description}
	switch {
	case err != nil:
		return err
	case preference(mediaType) == unsendable:
		return fmt.Errorf("its body is %s, which a tool cannot send", mediaType)
	// Only multipart can hold files among fields.
	case bare(mediaType) == multipartType, r.hasFile(s) && !strings.Contains(bare(mediaType), "json"):
		return r.addMultipart(param, s, content.Encoding)
	case r.isFile(s), preference(mediaType) == raw:
		return r.addRawBody(param, bare(mediaType), s)
	case bare(mediaType) == formType:
		key = "form"
		s, err = r.formSchema(s, content.Encoding)
		if err != nil {
			return err
		}
	case bare(mediaType) != jsonType && !strings.Contains(mediaType, "*"):
		r.headers.Set("Content-Type", bare(mediaType))
	}
	// Many descriptions forget to say that a body with required properties is itself required.
	requiresAny := func(part object) bool { return part["required"] != nil }
	param.Required = body.Required || slices.ContainsFunc(r.named.parts(s, "allOf"), requiresAny)
	r.body.Set(key, braced(r.declare(param, s)))
	return nil
}

// formSchema leaves out the fields that would be sent wrongly. A tool writes
// nested values as a[b] and a[0], which is right only in the style deepObject.
func (r *request) formSchema(s object, encoding map[string]*openapi3.Encoding) (object, error) {
	properties := r.named.properties(s)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if r.isScalar(asObject(properties[name])) || encoding[name] != nil && encoding[name].Style == "deepObject" {
			continue
		}
		if named := asObject(r.named[refName(s)]); named != nil {
			s = named
		}
		if r.named.requires(s, name) || asObject(s["properties"])[name] == nil {
			return nil, fmt.Errorf("its form field %s is a list or an object, and not in the style deepObject", name)
		}
		s = without(s, []string{name})
		r.notef("has no form field %s, which is a list or an object, and not in the style deepObject", name)
	}
	return s, nil
}

// An agent gives parameters in JSON, so a file's bytes come in base64.

func base64Schema() object {
	return object{"type": "string", "contentEncoding": "base64", "description": "The file's bytes, in base64."}
}

// decoded is the CEL that decodes the base64 which an expression gives.
func decoded(expression string) string {
	if strings.Contains(expression, "?") {
		return braced(expression + ".optMap(text, base64.decode(text))")
	}
	return braced("base64.decode(" + expression + ")")
}

func (r *request) isFile(s object) bool {
	return slices.ContainsFunc(r.named.variants(s), func(v object) bool {
		isUnencoded := v["contentMediaType"] != nil && v["contentEncoding"] == nil
		return v["format"] == "binary" || v["type"] == "file" ||
			isUnencoded && (v["type"] == nil || v["contentMediaType"] == bytesType)
	})
}

func (r *request) holdsFile(s object) bool { return r.isFile(s) || r.isFile(asObject(s["items"])) }

func (r *request) hasFile(s object) bool {
	properties := slices.Collect(maps.Values(r.named.properties(s)))
	return slices.ContainsFunc(properties, func(property any) bool { return r.holdsFile(asObject(property)) })
}

var textType = regexp.MustCompile(`^text/|(xml|yaml|ndjson)$`)

// addRawBody takes a body that is one text or one file.
func (r *request) addRawBody(body *openapi3.Parameter, mediaType string, s object) error {
	isText := textType.MatchString(mediaType)
	body.Required = true
	switch {
	case !r.isScalar(s):
		return fmt.Errorf("its body is %s, which a tool cannot make from a list or an object", mediaType)
	case isText && !r.isFile(s):
		r.body.Set("body", braced(r.declare(body, object{"type": "string"})))
	default:
		body.Description = strings.TrimSpace(body.Description + " In base64.")
		r.body.Set("body", decoded(r.declare(body, base64Schema())))
	}
	switch {
	case mediaType == "*/*":
	case strings.Contains(mediaType, "*"):
		kind := &openapi3.Parameter{
			Name: "content_type", In: "header", Required: true,
			Description: "The body's media type, which fits " + mediaType + ".",
		}
		r.headers.Set("Content-Type", braced(r.declare(kind, object{"type": "string"})))
	default:
		r.headers.Set("Content-Type", mediaType)
	}
	return nil
}

// addMultipart takes each file as an object with its name, type and content.
func (r *request) addMultipart(body *openapi3.Parameter, s object, encoding map[string]*openapi3.Encoding) error {
	properties, required := r.named.properties(s), []any{}
	if len(properties) == 0 {
		return fmt.Errorf("its body is %s, and names no fields", multipartType)
	}
	var parts importer.Mapping
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		isRequired, property := r.named.requires(s, name), asObject(properties[name])
		if isRequired {
			required = append(required, name)
		}
		field := "params.body" + selector(name, !isRequired)
		if !r.holdsFile(property) {
			parts.Set(name, braced(field))
			continue
		}
		if !r.isFile(property) {
			r.notef("takes one file in %s, where the description allows several", name)
		}
		properties[name] = fileSchema(property)
		parts.Set(name, importer.Mapping{
			{Key: "filename", Value: braced(field + ".filename")},
			{Key: "type", Value: braced(field + ".?type" + defaultType(encoding[name]))},
			{Key: "content", Value: decoded(field + ".content")},
		})
	}
	s = object{"type": "object", "properties": properties}
	if len(required) > 0 {
		s["required"] = required
	}
	body.Required = true
	r.declare(body, s)
	r.body.Set("multipart", parts)
	return nil
}

func fileSchema(described object) object {
	s := object{"type": "object", "required": []any{"filename", "content"}, "properties": object{
		"filename": object{"type": "string", "minLength": 1},
		"type":     object{"type": "string", "description": "Its media type, such as image/png."},
		"content":  base64Schema(),
	}}
	if described["description"] != nil {
		s["description"] = described["description"]
	}
	return s
}

// defaultType continues an optional expression with the one type that the description gives a part, if it does.
func defaultType(encoding *openapi3.Encoding) string {
	if encoding == nil || encoding.ContentType == "" || strings.ContainsAny(encoding.ContentType, `*,'\{}`) {
		return ""
	}
	return ".orValue('" + encoding.ContentType + "')"
}
