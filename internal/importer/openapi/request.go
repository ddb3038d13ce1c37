package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/importer"
)

// request builds one tool's `params`, and the `request` that sends them.
type request struct {
	named schemas
	// credentials are the query keys in which the description takes a secret.
	credentials []string
	// order lists the names in properties as the description does.
	order      []string
	properties object
	required   []any

	path                 string
	query, headers, body importer.Mapping
	// reserved is "body" if the operation has one, so that no other parameter takes that name.
	reserved string
	notes    []string
}

func newRequest(path string, loaded *openapi3.T, credentials []string) (*request, error) {
	named, err := plain(loaded.Components.Schemas)
	if err != nil {
		return nil, err
	}
	op := loaded.Paths.Value("/").Post
	r := &request{named: schemas(named), credentials: credentials, properties: object{}}
	if err := r.named.breakCircles(); err != nil {
		return nil, err
	}
	if op.RequestBody != nil && len(op.RequestBody.Value.Content) > 0 {
		r.reserved = "body"
	}
	if err := r.addPath(path, op.Parameters); err != nil {
		return nil, err
	}
	for _, ref := range op.Parameters {
		p := ref.Value
		if err := r.addParameter(p); err != nil && p.Required {
			return nil, fmt.Errorf("its %s parameter %s %w", p.In, p.Name, err)
		} else if err != nil {
			r.notef("has no %s parameter %s, which %v", p.In, p.Name, err)
		}
	}
	if r.reserved != "" {
		err = r.addBody(op.RequestBody.Value)
	}
	return r, err
}

func (r *request) params() importer.Mapping {
	if len(r.properties) == 0 {
		return importer.Mapping{{Key: "type", Value: "object"}}
	}
	params := r.named.standalone(object{"type": "object", "properties": r.properties})
	if r.required != nil {
		params["required"] = r.required
	}
	return importer.Arrange(asObject(importer.Adapt(params)), r.order...)
}

func (r *request) template(method string) importer.Mapping {
	template := importer.Mapping{{Key: "method", Value: method}, {Key: "path", Value: r.path}}
	template.SetIfAny("query", r.query)
	template.SetIfAny("headers", r.headers)
	return append(template, r.body...)
}

// declare adds a parameter to the tool, and returns the expression that reads it.
// One whose name is taken is prefixed with where it goes, as in query_id.
func (r *request) declare(p *openapi3.Parameter, s object) string {
	isTaken := func(name string) bool { return r.properties[name] != nil || name == r.reserved && p.In != r.reserved }
	name := p.Name
	if isTaken(name) {
		name = importer.Unique(p.In+"_"+name, isTaken)
		r.notef("calls its %s parameter %s %s, since that name is taken", p.In, p.Name, name)
	}
	if p.Description != "" {
		if s["$ref"] != nil {
			s = object{"allOf": []any{s}}
		}
		s["description"] = p.Description
	}
	r.order = append(r.order, name)
	r.properties[name] = s
	if p.Required {
		r.required = append(r.required, name)
	}
	return "params" + selector(name, !p.Required)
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

var placeholder = regexp.MustCompile(`\{[^{}]+\}`)

// addPath takes a placeholder that no parameter describes for a string.
func (r *request) addPath(path string, parameters openapi3.Parameters) (err error) {
	expressions := map[string]string{}
	r.path = placeholder.ReplaceAllStringFunc(path, func(match string) string {
		name := strings.Trim(match, "{}")
		if expressions[name] == "" {
			undescribed := openapi3.NewPathParameter(name).WithSchema(openapi3.NewStringSchema())
			p := *cmp.Or(parameters.GetByInAndName("path", name), undescribed)
			p.Required = true
			s, problem := plain(p.Schema)
			if p.Content != nil || p.Style != "" && p.Style != "simple" || !r.isScalar(s) {
				problem = fmt.Errorf("its path parameter %s is not a single plain value", name)
			}
			expressions[name] = r.declare(&p, s)
			err = cmp.Or(err, problem)
		}
		return braced(expressions[name])
	})
	return err
}

func (r *request) isScalar(s object) bool {
	return !r.named.mayBe(s, "array") && !r.named.mayBe(s, "object")
}

// addParameter's error completes a sentence that starts with the parameter.
func (r *request) addParameter(p *openapi3.Parameter) error {
	s, err := plain(p.Schema)
	switch {
	case err != nil, p.In == "path":
		return err
	case p.Content != nil:
		return errors.New("is encoded as a document")
	case p.In == "query" && slices.Contains(r.credentials, p.Name):
		return errors.New("is a credential, and a target sends those only in headers")
	case p.In == "query" && r.named.mayBe(s, "object"):
		return r.addQueryObject(p, s)
	case p.In == "query":
		return r.addQuery(p, s)
	case p.In == "header":
		return r.addHeader(p, s)
	default:
		return errors.New("cannot be sent by a tool")
	}
}

// addHeader gives an agent only the headers that it must set. Optional ones tend to choose who acts, or how.
func (r *request) addHeader(p *openapi3.Parameter, s object) error {
	switch {
	// OpenAPI says to ignore these.
	case strings.EqualFold(p.Name, "Accept"), strings.EqualFold(p.Name, "Content-Type"):
	case strings.Contains(strings.ToLower(p.Name), "idempoten"):
		r.notef("takes the key %[1]s; to send it, add `idempotency: {header: %[1]s, retention: …}`", p.Name)
	case credential.IsName(p.Name):
		r.notef("takes the credential %s, which belongs in the target's headers", p.Name)
	case !p.Required:
		return errors.New("is optional")
	case !r.isScalar(s):
		return errors.New("is not a single plain value")
	default:
		r.headers.Set(p.Name, braced(r.declare(p, s)))
	}
	return nil
}

func (r *request) notef(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}
