package catalog_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
)

// preamble has six lines, so a tool's own start at line 7.
const preamble = `targets:
  desk: {url: "https://desk.test/api", headers: {Authorization: Bearer secret}}
tools:
  tool:
    description: A tool.
    target: desk
`

func parse(lines ...string) (*catalog.Catalog, error) {
	return catalog.Parse("test.yaml", []byte(preamble+"    "+strings.Join(lines, "\n    ")+"\n"))
}

func compile(t testing.TB, lines ...string) *catalog.Tool {
	t.Helper()
	c, err := parse(lines...)
	if err != nil {
		t.Fatal(err)
	}
	return c.Tools["tool"]
}

func call(tool *catalog.Tool, params string) *catalog.Call {
	return tool.Call(target.Input{Params: []byte(params)})
}

func TestCompileErrorsGiveLineAndCause(t *testing.T) {
	const params, request = "params: {properties: {title: {type: string}}}", "request: {path: /t}"
	for _, c := range []struct{ line, cause string }{
		{`allow: params.titel == "a"`, `params has no "titel"`},
		{`summary: params.title`, `for its value, write "{{ params.title }}"`},
		{`allow: object.open`, "undeclared reference to 'object'"},
		{`allow: 1 + 1`, "is not a condition"},
		{`allow: "{{ true }}"`, "leave out the {{ }}"},
		{`allow: params.title ==`, "Syntax error"},
		{`summary: "{{ params.title"`, `has no matching "}}"`},
		{`summary: "{{ user.mail }}"`, `user has no "mail"`},
		{`editable: [body]`, `params has no "body"`},
		{`serialize: true`, "needs a resource"},
		{`approval: [{count: 1}, {count: 2}]`, "can never match"},
		{`lookup: {request: {path: /t}, match: item.open, next: {query: {page: {after: "{{ response.json.next }}"}}}}`, "needs a value made from the reply"},
		{`lookup: {request: {path: /t}, match: item.open, next: {query: {cursor: response.json.next}}}`, "needs a value made from the reply"},
		{`allow: params.title in ["a", 5]`, "params.title has the type string, so it never equals a number"},
		{`allow: has(params.title) == true && params.title != false`, "never equals a boolean"},
		{`approval: [{from: []}]`, "is empty; name a group"},
		{`lookup: {request: {path: /t}, match: item.open, conclusive: true}`, "needs a match that uses op.marker"},
		{`request: {path: "/t?a=1"}`, "put a query under `query`"},
		{`request: {path: "https://other.test/t"}`, "must be a path under the target's url"},
		{`request: {path: "/{{ now }}"}`, "undeclared reference to 'now'"},
		{`request: {path: /t, headers: {Host: other.test}}`, "is set by Countersign itself"},
		{`request: {path: /t, headers: {authorization: x}}`, "is a credential of the target"},
		{`request: {path: /t, query: {"{{ params.title }}": x}}`, "a key cannot be a template"},
		{`params: {properties: {n: {maximun: 3}}}`, "is not a JSON Schema keyword"},
		{`params: {properties: {n: {$ref: "#/$defs/absent"}}}`, "not valid JSON Schema"},
	} {
		lines := []string{params, request, c.line}
		if strings.HasPrefix(c.line, "params:") {
			lines[0] = "#"
		} else if strings.HasPrefix(c.line, "request:") {
			lines[1] = "#"
		}
		_, err := parse(lines...)
		problems, _ := errors.AsType[config.Problems](err)
		if len(problems) != 1 || problems[0].Line != 9 || !strings.Contains(problems[0].Cause, c.cause) {
			t.Errorf("%s: got %v, want only %q at line 9", c.line, err, c.cause)
		}
	}
}

func TestSchemaRefusesUndeclaredPropertiesAtEveryDepth(t *testing.T) {
	tool := compile(t, "request: {path: /t}", `params:
      $defs: {place: {properties: {city: {type: string}, at: {properties: {x: {}}}}}}
      properties:
        nested: {properties: {inner: {type: object}}}
        list: {items: {properties: {a: {}}}}
        ref: {$ref: "#/$defs/place"}
        both: {allOf: [{$ref: "#/$defs/place"}, {properties: {zip: {}}}]}
        open: {type: object, additionalProperties: true}`)
	for params, pointer := range map[string]string{
		`{"nested": {"inner": {}}, "list": [{"a": 1}], "ref": {"city": "a"}, "both": {"city": "a", "zip": 1}, "open": {"any": 1}}`: "",

		`{"extra": 1}`:                        "/extra",
		`{"nested": {"extra": 1}}`:            "/nested/extra",
		`{"nested": {"inner": {"extra": 1}}}`: "/nested/inner/extra",
		`{"list": [{}, {"extra": 1}]}`:        "/list/1/extra",
		`{"ref": {"zip": 1}}`:                 "/ref/zip",
		`{"both": {"zip": 1, "extra": 1}}`:    "/both/extra",
		`{"ref": {"at": {"extra": 1}}}`:       "/ref/at/extra",
	} {
		err := call(tool, params).Validate()
		if (err == nil) != (pointer == "") || err != nil && !complainsOf(err, pointer) {
			t.Errorf("%s: got %v, want a complaint at %q", params, err, pointer)
		}
	}
}

func TestMatchThatTimesOutRefusesASubmissionAndDeniesNothingStored(t *testing.T) {
	tool := compile(t, "request: {path: /t}", `params: {properties: {v: {pattern: '^(?=a)(a|aa|a{1,3})+\1$'}}}`)
	in := target.Input{Params: []byte(`{"v": "` + strings.Repeat("a", 200) + `!"}`)}
	if err := tool.Call(in).Validate(); !fault.Is(err, fault.InvalidArguments) {
		t.Errorf("at submission: %v", err)
	}
	in.IsStored = true
	if err := tool.Call(in).Validate(); err == nil || fault.IsFinalRefusal(err) {
		t.Errorf("once stored: %v, want no refusal", err)
	}
}

func complainsOf(err error, pointer string) bool {
	for _, field := range fault.From(err).Fields {
		if field.Pointer == pointer {
			return true
		}
	}
	return false
}

func TestParameterTypesFollowTheSchema(t *testing.T) {
	tool := compile(t, "request: {path: /t}",
		`params: {$defs: {n: {type: number}}, properties: {n: {type: number}, i: {type: integer}, list: {items: {$ref: "#/$defs/n"}}}}`,
		`allow: params.n * 1.5 == 3.0 && params.i % 2 == 1 && type(params.list[0]) == double`)
	if _, err := call(tool, `{"n": 2, "i": 3.0, "list": [1]}`).Authorize(); err != nil {
		t.Errorf("%v: %v", err, fault.From(err).Cause)
	}
	if _, err := call(tool, `{"n": 2}`).Authorize(); !fault.Is(err, fault.Forbidden) {
		t.Errorf("a rule that cannot be evaluated gave %v, want a refusal", err)
	}
}

func TestRulesSeeAKeycloakGroupInBothSpellings(t *testing.T) {
	tool := compile(t, "request: {path: /t}", `params: {properties: {n: {type: integer}}}`,
		`allow: '"leads" in user.groups && "/leads" in user.groups && !("hr" in user.groups) && has(params.n) == true && params.n in [1, 2.0]'`)
	user := &identity.User{Person: identity.Person{Groups: []string{"/leads", "/europe/hr"}}}
	if _, err := tool.Call(target.Input{Params: []byte(`{"n": 1}`), User: user}).Authorize(); err != nil {
		t.Error(err)
	}
}

func TestNumbersBeyond64BitsAreCheckedAndSentAsGiven(t *testing.T) {
	tool := compile(t, `params: {properties: {n: {type: integer, minimum: 0}}}`, `request: {path: /t, json: "{{ params.n }}"}`)
	large := call(tool, `{"n": 100000000000000000000}`)
	if request, _ := large.Render(); large.Validate() != nil || request.Body != "100000000000000000000" {
		t.Errorf("it gave %v and the body %s", large.Validate(), request.Body)
	}
	if err := call(tool, `{"n": -10000000000000000000}`).Validate(); err == nil || !strings.Contains(err.Error(), "minimum") {
		t.Errorf("a number under the minimum gave %v", err)
	}
}

func TestConditionThatCannotBeEvaluatedIsNotCalledFalse(t *testing.T) {
	tool := compile(t, "request: {path: /t}", `params: {properties: {n: {type: number}}}`, `require: {check: params.n / 100 < 5, message: Too much.}`)
	refusal := fault.From(call(tool, `{"n": 0}`).Check())
	if !strings.HasPrefix(refusal.Message.String(), "A condition cannot be evaluated") || !strings.Contains(refusal.Cause.Error(), "100.0") {
		t.Errorf("the refusal is %q, because of %v", refusal.Message, refusal.Cause)
	}
}

func TestRequestsAreRendered(t *testing.T) {
	const params = `{"n": 1000000, "text": "a&b c", "list": [1, "x"], "map": {"k": "v"}, "bad": {"a]": 1}}`
	for _, c := range []struct{ request, url, body string }{
		{`{path: "/{{ params.n }}", query: {n: "{{ params.n }}"}, json: ["{{ params.n }}", "n={{ params.n }}"]}`, "/1000000?n=1000000", `[1000000,"n=1000000"]`},
		{`{path: /t, query: {a: "{{ params.list }}", b: "{{ params.?absent }}"}}`, "/t?a=1&a=x", ""},
		{`{path: /t, json: {a: "{{ params.?absent }}", b: ["{{ params.?absent }}"], c: "x{{ params.?absent }}", d: null}}`, "/t", `{"b":[],"c":"x","d":null}`},
		{`{path: /t, form: {l: "{{ params.list }}", m: "{{ params.map }}", o: "{{ params.?absent }}", t: "{{ params.text }}"}}`, "/t", "l%5B0%5D=1&l%5B1%5D=x&m%5Bk%5D=v&t=a%26b+c"},
		{`{path: "/{{ object.id }}/{{ object.big }}", json: "{{ object }}"}`, "/9007199254740993/123456789012345678901234", `{"big":123456789012345678901234,"id":9007199254740993}`},
		{request: `{path: /t, form: {m: "{{ params.bad }}"}}`},
		{request: `{path: /t, query: {m: "{{ params.map }}"}}`},
		{request: `{path: "/t/{{ params.?absent }}"}`},
	} {
		bound := call(compile(t, "params: {properties: {n: {type: number}}, additionalProperties: true}",
			"object: {request: {path: /t}, version: object.id}", "request: "+c.request), params)
		bound.Bind("", &target.Object{JSON: []byte(`{"id": 9007199254740993, "big": 123456789012345678901234}`)})
		got, err := bound.Render()
		if c.url == "" && !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("%s: got %+v, %v; want a refusal", c.request, got, err)
		} else if c.url != "" && (err != nil || got.URL != "https://desk.test/api"+c.url || got.Body != c.body) {
			t.Errorf("%s: got %+v, %v; want %s %s", c.request, got, err, c.url, c.body)
		}
	}
}

func TestUntidyURLsAndMethodsGiveTheSameRequest(t *testing.T) {
	for _, base := range []string{"https://desk.test/api", "https://desk.test/api/", "https://desk.test//api"} {
		source := strings.Replace(preamble, "https://desk.test/api", base, 1) + "    params: {}\n    request: {method: post, path: t}\n"
		c, err := catalog.Parse("test.yaml", []byte(source))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := call(c.Tools["tool"], `{}`).Render(); err != nil || got.String() != "POST https://desk.test/api/t" {
			t.Errorf("%s: got %q, %v", base, got, err)
		}
	}
}
