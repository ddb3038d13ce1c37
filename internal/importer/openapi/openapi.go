// Package openapi makes a target and its tools from an OpenAPI description of version 2.0 to 3.2.
// It reads no other file and contacts no host, whatever the description refers to.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/target/httptarget"
)

// The most characters in a tool's summary, and in what its description adds to that.
const maxSummary, maxDetail = 120, 300

const maxOperations = 10_000

// These end the reason why an operation is left out.
const (
	mendIt          = "mend that in a copy of the description, and import again"
	writeByHand     = "write its tool by hand"
	writeBodyByHand = "write its tool by hand, with the text in `request.body`"
)

// Options are the flags of `countersign import openapi`.
type Options struct {
	Target, URL string
	// Only lists the IDs of the operations to import. If it is empty, all are.
	Only []string
	// Headers are the target's, each as "Name: value".
	Headers []string
}

// Import makes a tool of each operation that a tool can express, and gives a reason for each other.
func Import(source []byte, options Options) (*importer.Result, error) {
	d, err := parseDocument(source)
	if err != nil {
		return nil, err
	}
	all := d.operations()
	if len(all) == 0 {
		return nil, errors.New(`it has no operations under "paths"`)
	}
	nameTools(all, options.Target)
	chosen, err := choose(all, options.Only)
	if err != nil {
		return nil, err
	}
	if len(chosen) > maxOperations {
		return nil, fmt.Errorf("it has %d operations, and one import takes at most %d; choose some with --only",
			len(chosen), maxOperations)
	}
	result := &importer.Result{}
	if err := d.addTarget(result, options); err != nil {
		return nil, err
	}
	for _, op := range chosen {
		if err := d.addTool(result, op, options); err != nil {
			result.LeaveOut(op.String(), err)
		}
	}
	return result, nil
}

func (d *document) addTarget(result *importer.Result, options Options) error {
	target, err := newTarget(options)
	if err != nil {
		return err
	}
	if hints := d.credentialHints(options.Target); hints != nil && len(options.Headers) == 0 {
		target[0].Comment = "For credentials, add one of:\n" + strings.Join(hints, "\n")
		result.Notef("the target has no credentials; add them as its comment shows, or import again with --header")
	}
	base := d.basePath()
	if !strings.HasSuffix(strings.TrimSuffix(options.URL, "/"), base) && !strings.HasSuffix(options.URL, "}") {
		result.Notef("the description's paths lie under %s, and --url does not end in that", base)
	}
	result.Targets.Set(options.Target, target)
	return nil
}

func (d *document) addTool(result *importer.Result, op operation, options Options) error {
	switch server := d.otherServer(op); {
	case op.err != nil:
		return op.err
	case !slices.Contains(httptarget.Methods, op.method):
		return fmt.Errorf("a tool cannot send %s; if an agent needs it, offer it through an MCP server", op.method)
	case server != "" && strings.TrimSuffix(server, "/") != strings.TrimSuffix(options.URL, "/"):
		return fmt.Errorf("it goes to another server; import it as another target, with --url %s --only %s",
			server, op.name)
	}
	in, err := d.inputsOf(op)
	if err != nil {
		return err
	}
	r, err := newRequest(op.path, in, d.queryCredentials())
	if err != nil {
		return err
	}
	isRead := op.method == "GET" || op.method == "HEAD" || op.method == "QUERY"
	tool := importer.Tool{Name: op.name, Target: options.Target, IsRead: isRead}
	tool.Params, tool.ParamOrder = r.params(), r.order
	hasCredentials := len(options.Headers) > 0 || len(d.securitySchemes()) > 0
	tool.Labels = importer.GuessLabels(tool, importer.Traits{HasCredentials: hasCredentials})
	tool.Summary, tool.Description = describe(op)
	tool.Action.Set("request", r.template(op.method))
	if d.answersInText(op) {
		tool.Action.Set("result", braced("response.text"))
	}
	if err := result.Add(tool, standIn); err != nil {
		return fmt.Errorf("%w; %s", err, mendIt)
	}
	if op.isRenamed {
		result.Notef("%s is named %s, since another operation has its name", op, op.name)
	}
	for _, note := range r.notes {
		result.Notef("%s %s", op.name, note)
	}
	return nil
}

func describe(op operation) (summary, description string) {
	summary = strings.TrimSuffix(importer.Brief(asText(op.source["summary"]), maxSummary), ".")
	detail := importer.Brief(asText(op.source["description"]), maxDetail)
	switch {
	case summary == "" || strings.HasPrefix(detail, summary):
		description = cmp.Or(detail, op.method+" "+op.path)
	case detail == "":
		description = summary
	default:
		description = summary + ". " + detail
	}
	if op.source["deprecated"] == true {
		description = "Deprecated. " + description
	}
	return summary, description
}

var mentionsText, mentionsJSON = regexp.MustCompile(`text/|xml|yaml`), regexp.MustCompile(`json|\*/\*`)

// answersInText reports whether a successful reply is text and never JSON, so that the default result would be empty.
func (d *document) answersInText(op operation) bool {
	var types []string
	if d.isSwagger {
		for _, mediaType := range asList(op.inherited(d, "produces")) {
			types = append(types, asText(mediaType))
		}
	}
	for status, response := range asObject(op.source["responses"]) {
		if response, err := d.follow(response); err == nil && strings.HasPrefix(status, "2") {
			types = slices.AppendSeq(types, maps.Keys(asObject(response["content"])))
		}
	}
	all := strings.Join(types, " ")
	return mentionsText.MatchString(all) && !mentionsJSON.MatchString(all)
}
