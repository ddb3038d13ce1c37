package openapi

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/importer"
)

// request builds one tool's `params`, and the `request` that sends them.
type request struct {
	inputs
	// credentials are the query keys in which the description takes a secret.
	credentials []string
	// order lists the names in properties as the description does.
	order      []string
	properties object
	required   []any
	// placeholders has the template of each path parameter, by name.
	placeholders map[string]string

	path string
	// content has the key that sends the body, if there is one.
	query, headers, content, encodings importer.Mapping
	notes                              []string
}

func newRequest(path string, in inputs, credentials []string) (*request, error) {
	r := &request{inputs: in, credentials: credentials, properties: object{}, placeholders: map[string]string{}}
	if err := r.named.breakCircles(); err != nil {
		return nil, err
	}
	if err := r.addPath(path); err != nil {
		return nil, err
	}
	for _, p := range r.parameters {
		if err := r.addParameter(p); err != nil && p.isRequired {
			return nil, fmt.Errorf("its %s parameter %s %w; %s", p.in, p.name, err, remedyFor(err))
		} else if err != nil {
			r.notef("has no %s parameter %s, which %v", p.in, p.name, err)
		}
	}
	if r.body == nil {
		return r, nil
	}
	return r, r.addBody(r.body)
}

var errIsCredential = errors.New("is a credential, and a target sends those only in headers")

func remedyFor(err error) string {
	if errors.Is(err, errIsCredential) {
		return "if the API takes it in a header too, give that with --header, and make the parameter optional in the description"
	}
	return writeByHand
}

func (r *request) params() object {
	if len(r.properties) == 0 {
		return object{"type": "object"}
	}
	params := r.named.standalone(object{"type": "object", "properties": r.properties})
	params["additionalProperties"] = false // The request has no place for another.
	if r.required != nil {
		params["required"] = r.required
	}
	return importer.Adapt(params)
}

func (r *request) template(method string) importer.Mapping {
	template := importer.Mapping{{Key: "method", Value: method}, {Key: "path", Value: r.path}}
	template.SetIfAny("query", r.query)
	template.SetIfAny("headers", r.headers)
	template = append(template, r.content...)
	template.SetIfAny("encoding", r.encodings)
	return template
}

// declare adds a parameter to the tool, and returns the expression that reads it.
// One whose name is taken is prefixed with where it goes, as in query_id.
func (r *request) declare(p parameter) string {
	isTaken := func(name string) bool {
		return r.properties[name] != nil || name == "body" && r.body != nil && p.in != "body"
	}
	name := p.name
	if isTaken(name) {
		name = importer.Unique(p.in+"_"+name, isTaken)
		r.notef("calls its %s parameter %s %s, since that name is taken", p.in, p.name, name)
	}
	r.order = append(r.order, name)
	r.properties[name] = p.describedSchema()
	if p.isRequired {
		r.required = append(r.required, name)
	}
	return "params" + selector(name, !p.isRequired)
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	celWords   = strings.Fields(`true false null in as break const continue else for function if
		import let loop package namespace return var void while`)
)

// selector is the CEL that picks a member.
func selector(name string, isOptional bool) string {
	mark := ""
	if isOptional {
		mark = "?"
	}
	if identifier.MatchString(name) && !slices.Contains(celWords, name) {
		return "." + mark + name
	}
	quoted := strconv.Quote(name)
	if !strings.ContainsAny(quoted, `'\`) {
		quoted = "'" + name + "'" // This needs no escaping in YAML's double quotes.
	}
	return "[" + mark + quoted + "]"
}

func braced(expression string) string { return "{{ " + expression + " }}" }

func (r *request) isScalar(s object) bool {
	return !r.named.mayBe(s, "array") && !r.named.mayBe(s, "object")
}

// isFlat reports whether a value is a scalar, or a list of them.
func (r *request) isFlat(s object) bool { return !r.named.mayBe(s, "object") && !r.hasNestedItems(s) }

func (r *request) hasNestedItems(s object) bool {
	return slices.ContainsFunc(r.named.variants(s), func(v object) bool { return !r.isScalar(asObject(v["items"])) })
}

// addParameter's error completes a sentence that starts with the parameter.
func (r *request) addParameter(p parameter) error {
	switch {
	case p.in == "path":
		return nil
	case p.in == "query" && slices.Contains(r.credentials, p.name):
		return errIsCredential
	case p.in == "query":
		return r.addQuery(p)
	case p.in == "querystring" && bare(p.mediaType) == formType:
		return r.addQueryObject(p)
	case p.in == "header":
		return r.addHeader(p)
	case p.in == "cookie":
		r.notef("takes the cookie %s, which belongs in the target's headers", p.name)
		return nil
	default:
		return errors.New("cannot be sent by a tool")
	}
}

// addHeader gives an agent only the headers that it must set. Optional ones tend to choose who acts, or how.
func (r *request) addHeader(p parameter) error {
	switch {
	// OpenAPI says to ignore these.
	case strings.EqualFold(p.name, "Accept"), strings.EqualFold(p.name, "Content-Type"):
	case strings.EqualFold(p.name, "Content-Length"), strings.EqualFold(p.name, "Host"): // Every request has these.
	case strings.Contains(strings.ToLower(p.name), "idempoten"):
		r.notef("takes the key %[1]s; to send it, add `idempotency: {header: %[1]s, retention: …}`", p.name)
	case credential.IsName(p.name):
		r.notef("takes the credential %s, which belongs in the target's headers", p.name)
	case !p.isRequired:
		return errors.New("is optional")
	case r.isScalar(p.schema), strings.Contains(p.mediaType, "json"): // A template writes a list or an object as JSON.
		r.headers.Set(p.name, braced(r.declare(p)))
	default:
		return errors.New("is not a single plain value")
	}
	return nil
}

func (r *request) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}
