// Package importer writes targets and tools as a configuration file that a person can review.
// Its subpackages make them from an OpenAPI description, and from a desktop client's MCP servers.
//
// Every tool is compiled before it is written, so that the file passes `countersign check`.
package importer

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/config"
)

// Result is what an import made, and what it has to tell the person who ran it.
type Result struct {
	Targets, Tools Mapping
	// LeftOut has a line for each operation, tool or server that was not imported, with the reason.
	LeftOut []string
	// Notes are about what was imported with a change, or needs something more.
	Notes []string
	// AllowSelf lets people approve their own agent's calls of the writes that are added from now on.
	AllowSelf bool
}

func (r *Result) LeaveOut(what string, why error) {
	r.LeftOut = append(r.LeftOut, what+": "+OneLine(why.Error()))
}

func (r *Result) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

const heading = `Made by countersign import. Review it before use:
a tool with "kind: read" runs with no approval, and every other needs one.
Unless a write has a lookup, it goes to an operator when its answer is lost.
Check the labels: after replies from an untrusted and a private tool, every egress call needs approval.`

func (r *Result) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	root, _ := toNode(Mapping{{Key: "targets", Value: r.Targets, Comment: heading}, {Key: "tools", Value: r.Tools}}, 0)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return out.Bytes(), err
}

type Tool struct {
	Name, Description, Target string
	// Summary is plain text. It is left out if the description would do.
	Summary string
	IsRead  bool
	Labels  config.Labels
	Params  map[string]any
	// ParamOrder names the parameters that are written first.
	ParamOrder []string
	// Action holds `request` or `call`, and any keys that follow it.
	Action Mapping
}

// Add adds a tool, or says why `check` would refuse it. standIn is a target of the
// right kind. The real one may need variables that are not set yet.
func (r *Result) Add(tool Tool, standIn Mapping) error {
	written := Mapping{{Key: "description", Value: tool.Description}}
	// A summary is a template, in which these would not be plain text.
	isPlain := !strings.Contains(tool.Summary, "{{") && !strings.Contains(tool.Summary, "${")
	if !tool.IsRead && isPlain && tool.Summary != "" && tool.Summary != tool.Description {
		written.Set("summary", tool.Summary)
	}
	if tool.IsRead {
		written.Set("kind", "read")
	}
	written.Set("labels", tool.Labels)
	written.Set("target", tool.Target)
	written.Set("params", Arrange(tool.Params, tool.ParamOrder...))
	written = append(written, tool.Action...)
	if !tool.IsRead && !written.Has("approval") {
		written.Set("approval", Approval(r.AllowSelf))
	}

	alone := Result{Targets: Mapping{{Key: tool.Target, Value: standIn}}}
	alone.Tools.Set(tool.Name, written)
	if err := alone.check("tools." + tool.Name + "."); err != nil {
		return err
	}
	r.Tools.Set(tool.Name, written)
	return nil
}

// CheckTarget says why `check` would refuse a target.
func CheckTarget(name string, target Mapping) error {
	alone := Result{Targets: Mapping{{Key: name, Value: target}}}
	return alone.check("targets." + name + ".")
}

// check compiles r, and returns its first error. prefix is cut from that error's key.
func (r *Result) check(prefix string) error {
	source, err := r.YAML()
	if err != nil {
		return err
	}
	compiled, err := catalog.Parse("import", source)
	if problems, ok := errors.AsType[config.Problems](err); ok {
		return errors.New(strings.TrimPrefix(strings.TrimPrefix(problems[0].Key, prefix)+": "+problems[0].Cause, ": "))
	} else if err != nil {
		return err
	}
	compiled.Close()
	return nil
}

// maxName is the longest name of a tool or a target.
const maxName = 64

var (
	// notInName includes the dot, which some model providers refuse.
	notInName     = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
	markdownLink  = regexp.MustCompile(`!?\[([^\]]*)\]\([^)]*\)`)
	blankLine     = regexp.MustCompile(`\n\s*\n`)
)

// Name makes text a valid name, or empty if it has no letter or digit.
// A long one ends in a hash, so that it stays distinct.
func Name(text string) string {
	name := strings.TrimLeft(notInName.ReplaceAllString(text, "_"), "_-")
	if !strings.HasSuffix(text, "_") {
		name = strings.TrimRight(name, "_")
	}
	if len(name) > maxName {
		sum := sha256.Sum256([]byte(text))
		return fmt.Sprintf("%s_%x", name[:maxName-7], sum[:3])
	}
	return name
}

// Unique returns name or, if that is taken, the first of name_2, name_3 and so on that is not.
func Unique(name string, isTaken func(string) bool) string {
	unique := name
	for n := 2; isTaken(unique); n++ {
		suffix := fmt.Sprintf("_%d", n)
		unique = name[:min(len(name), maxName-len(suffix))] + suffix
	}
	return unique
}

// Variable joins words into the name of an environment variable.
func Variable(words ...string) string {
	name := strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(strings.Join(words, "_")), "_"), "_")
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// OneLine turns each run of white space into one space.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Brief returns the first paragraph of Markdown text that is no heading or
// call-out, without link addresses. Past limit characters it ends at a sentence, or else at a word.
func Brief(text string, limit int) string {
	for _, paragraph := range blankLine.Split(strings.TrimSpace(text), -1) {
		if !strings.HasPrefix(paragraph, ">") && !strings.HasPrefix(paragraph, "#") {
			text = paragraph
			break
		}
	}
	text = OneLine(markdownLink.ReplaceAllString(text, "$1"))
	characters := []rune(text)
	if len(characters) <= limit {
		return text
	}
	text = string(characters[:limit])
	if end := strings.LastIndex(text, ". "); end > 0 {
		return text[:end+1]
	}
	if end := strings.LastIndex(text, " "); end > len(text)/2 {
		text = text[:end]
	}
	return text + "…"
}
