package mcpjson

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/countersign/countersign/examples"
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/target/mcptarget"
)

// A recipe that has an `x-server` is for the MCP server that calls itself so. An import of that server takes what the
// recipe knows of its writes, and leaves each tool's name, description, schema and replies as the server has them.

// recipeKeys are those that an imported tool takes as they stand. `result` and `confirm` are not among them, since they
// change what the agent is told. Nor is `require`, which refuses calls that the server would take.
var recipeKeys = []string{
	"summary", "read_when", "egress_to", "editable", "resource", "serialize", "object", "show", "display", "outcomes",
}

type recipe struct {
	name string
	// outcomes are the target's rules.
	outcomes any
	tools    importer.Mapping
	// labels is its `x-labels`: for each pattern of names, the labels that those tools have at least.
	labels importer.Mapping
}

// recipes has them by the names of their servers.
var recipes = sync.OnceValue(func() map[string]*recipe {
	all := map[string]*recipe{}
	for _, name := range examples.Recipes() {
		source, _ := examples.Recipe(name)
		var document yaml.Node
		if err := yaml.Unmarshal(source, &document); err != nil {
			panic(err) // They are embedded.
		}
		root := valueOf(document.Content[0])
		if server, isForServer := at(root, "x-server").(string); isForServer {
			target := mappingAt(root, "targets")[0].Value
			all[server] = &recipe{
				name: name, outcomes: at(target, "outcomes"),
				tools: mappingAt(root, "tools"), labels: mappingAt(root, "x-labels"),
			}
		}
	}
	return all
})

// knows reports whether r, which may be nil, has something to add to that tool.
func (r *recipe) knows(tool mcptarget.Tool) bool {
	return r != nil && r.tools.Has(tool.Name) && !tool.ReadOnly && at(r.tools, tool.Name, "kind") == nil
}

// egressOfRead returns the `egress_to` of one of the server's reads, or nil. r may be nil.
func (r *recipe) egressOfRead(tool mcptarget.Tool) any {
	if r == nil || !tool.ReadOnly {
		return nil
	}
	return at(r.tools, tool.Name, "egress_to")
}

// withLabels returns labels, with all that the recipe gives a tool of that name. r may be nil.
func (r *recipe) withLabels(tool string, labels config.Labels) (all config.Labels) {
	if r == nil {
		return labels
	}
	given, _ := at(r.tools, tool, "labels").([]any)
	for _, entry := range r.labels {
		if config.Pattern(entry.Key).MatchString(tool) {
			more, _ := entry.Value.([]any)
			given = slices.Concat(given, more)
		}
	}
	for _, label := range config.AllLabels {
		if labels.Has(label) || slices.Contains(given, any(label)) {
			all = append(all, label)
		}
	}
	return all
}

// settingsFor returns what the recipe adds to one of the offered tools, or says how the server differs from its own.
func (r *recipe) settingsFor(tool mcptarget.Tool, offered []mcptarget.Tool) (settings importer.Mapping, err error) {
	known := mappingAt(r.tools, tool.Name)
	// With a parameter that the recipe does not know, such as `append`, its summary or its diff might be untrue.
	ours, theirs := keysOf(mappingAt(known, "params", "properties")), parameterNames(tool)
	if !slices.Equal(ours, theirs) {
		return nil, fmt.Errorf("it takes %q, and the recipe knows %q", theirs, ours)
	}
	object, lookup := mappingAt(known, "object"), mappingAt(known, "lookup")
	if err := errors.Join(checkCall(object, offered), checkCall(lookup, offered)); err != nil {
		return nil, err
	}
	for _, entry := range known {
		if slices.Contains(recipeKeys, entry.Key) {
			settings = append(settings, entry)
		}
	}
	if result := at(known, "result"); lookup != nil && result != nil && !lookup.Has("result") {
		// This stands in for the server's own reply, which was lost.
		lookup = append(slices.Clone(lookup), importer.Entry{Key: "result", Value: result})
	}
	settings.SetIfAny("lookup", lookup)
	return settings, nil
}

// checkCall says why the server could not take the call of an object or a lookup, which may be nil.
func checkCall(read importer.Mapping, offered []mcptarget.Tool) error {
	if read == nil {
		return nil
	}
	name := at(read, "call", "tool")
	i := slices.IndexFunc(offered, func(tool mcptarget.Tool) bool { return tool.Name == name })
	if i < 0 {
		return fmt.Errorf("the server has no tool named %s", name)
	}
	if drift := offered[i].ArgumentDrift(keysOf(mappingAt(read, "call", "arguments"))); len(drift) > 0 {
		return fmt.Errorf("for %s, %s", name, drift[0])
	}
	return nil
}

// undoOf returns a tool's undo, or nil. names has the imported name of each tool that the recipe fits.
func (r *recipe) undoOf(tool string, names map[string]string) importer.Mapping {
	undo := slices.Clone(mappingAt(r.tools, tool, "undo"))
	undoing, _ := undo.Get("tool").(string)
	if names[undoing] == "" {
		return nil
	}
	undo.Set("tool", names[undoing])
	return undo
}

func parameterNames(tool mcptarget.Tool) []string {
	var schema struct {
		Properties map[string]any `json:"properties"`
	}
	_ = json.Unmarshal(tool.InputSchema, &schema) // One that cannot be read has none.
	return slices.Sorted(maps.Keys(schema.Properties))
}

// valueOf turns YAML into what an importer.Mapping can hold, with each alias spelled out.
func valueOf(node *yaml.Node) (value any) {
	switch node.Kind {
	case yaml.AliasNode:
		return valueOf(node.Alias)
	case yaml.MappingNode:
		mapping := importer.Mapping{}
		for pair := range slices.Chunk(node.Content, 2) {
			mapping.Set(pair[0].Value, valueOf(pair[1]))
		}
		return mapping
	case yaml.SequenceNode:
		list := []any{}
		for _, element := range node.Content {
			list = append(list, valueOf(element))
		}
		return list
	default:
		_ = node.Decode(&value) // Any scalar fits.
		return value
	}
}

// at returns the value at a path of keys, or nil.
func at(value any, path ...string) any {
	for _, key := range path {
		mapping, _ := value.(importer.Mapping)
		value = mapping.Get(key)
	}
	return value
}

func mappingAt(value any, path ...string) importer.Mapping {
	mapping, _ := at(value, path...).(importer.Mapping)
	return mapping
}

func keysOf(mapping importer.Mapping) (keys []string) {
	for _, entry := range mapping {
		keys = append(keys, entry.Key)
	}
	slices.Sort(keys)
	return keys
}
