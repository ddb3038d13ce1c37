package catalog_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/countersign/countersign/internal/catalog"
)

// withTools compiles tools that are each given as a name, a colon and settings. rest is the rest of the file.
func withTools(t *testing.T, rest string, tools ...string) *catalog.Catalog {
	t.Helper()
	source := rest + "\ntargets: {desk: {url: 'https://desk.test'}}\ntools:\n"
	for _, tool := range tools {
		name, settings, _ := strings.Cut(tool, ": ")
		if !strings.Contains(settings, "params:") {
			settings += ", params: {type: object}"
		}
		source += fmt.Sprintf("  %s: {description: A tool., target: desk, request: {path: /t}, %s}\n", name, settings)
	}
	c, err := catalog.Parse("test.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

const (
	fetchTool  = "fetch: kind: read, labels: [untrusted, egress]"
	secretTool = "secret: kind: read, labels: [private]"
	takesURL   = "params: {properties: {url: {type: string}}}"
)

func TestWaysOutAreThoseThatNoPersonSees(t *testing.T) {
	for name, c := range map[string]struct {
		tools []string
		want  catalog.WaysOut
	}{
		"no labels and no addresses": {[]string{"list: kind: read", "save: approval: {count: 0}"}, catalog.WaysOut{}},
		"nothing to leak":            {[]string{fetchTool, "time: kind: read, labels: []"}, catalog.WaysOut{}},
		"held": {
			[]string{fetchTool, secretTool, "post: labels: [egress]"},
			catalog.WaysOut{Held: []string{"fetch"}},
		},
		"addresses": {
			[]string{
				"approved: " + takesURL,
				"open: kind: read, labels: [], " + takesURL,
				"preview: read_when: 'has(params.url)', " + takesURL,
				"send: approval: {count: 0}, params: {properties: {to: {type: string, format: email}}}",
			},
			catalog.WaysOut{TakeAddress: []string{"open", "preview", "send"}},
		},
		"writes": {
			[]string{
				"inbox: kind: read, labels: [untrusted]", "approved: kind: write", "dry: read_when: 'size(params) == 0'",
				"free: approval: {count: 0}", "granted: approval: {grant: {up_to: 1h}}",
			},
			catalog.WaysOut{Writes: []string{"free", "granted"}},
		},
		"a read without labels": {
			[]string{fetchTool, "list: kind: read"},
			catalog.WaysOut{
				NeverHeld: []string{"fetch"}, MissingLabels: []string{"private"}, UnlabelledReads: []string{"list"},
			},
		},
	} {
		var got catalog.WaysOut
		for _, group := range withTools(t, "agents: {helper: {tools: ['*']}}", c.tools...).WaysOut() {
			got = group.WaysOut
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAgentsWithTheSameWaysOutAreGrouped(t *testing.T) {
	agents := "agents: {ann: {tools: ['*']}, bob: {tools: [secret]}, cy: {tools: [fetch, secret]}}"
	groups := withTools(t, agents, fetchTool, secretTool).WaysOut()
	if len(groups) != 1 || strings.Join(groups[0].Agents, " ") != "ann cy" {
		t.Errorf("got %+v", groups)
	}
}

func TestEgressToWithoutItsLabelIsAWarningUnlessRefined(t *testing.T) {
	for _, c := range []struct {
		settings, refine string
		warns            bool
	}{
		{"egress_to: ['*']", "", true},
		{"egress_to: ['*']", "refine: {post: {summary: Post}}", true},
		{"egress_to: ['*'], labels: [egress]", "", false},
		{"egress_to: ['*'], labels: [egress]", "refine: {'p*': {labels: []}}", false},
		{"egress_to: ['*'], labels: [egress]", "refine: {post: {labels: null}}", false},
		{"labels: []", "refine: {'*': {egress_to: ['*']}}", false},
	} {
		warnings := withTools(t, c.refine, "post: "+c.settings).Warnings.Condensed()
		if strings.Contains(strings.Join(warnings, "\n"), "egress_to: has no effect") != c.warns {
			t.Errorf("%v gives %q", c, warnings)
		}
	}
}
