package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/countersign/countersign/internal/human"
)

// includable are the keys that an included file may have. The others have
// one value for the whole deployment, which the main file gives.
var includable = []string{"include", "agents", "targets", "tools", "caps", "tests"}

// These bound all included files together. The tools of GitHub's whole API take 1.5 MiB.
const maxIncludedFiles, maxIncludedBytes = 200, 16 << 20

// includer merges included files into the main one, whose File it is.
type includer struct {
	*File
	// includedAt says where each file was first included, by its real path.
	includedAt map[string]string
	bytesRead  int
}

// includeAll merges the files that parent lists. chain names the files that led to parent, and parent itself.
func (in *includer) includeAll(parent *File, chain []string) {
	for i, entry := range parent.Include {
		key := fmt.Sprintf("include[%d]", i)
		if slices.ContainsFunc(in.Errors, func(p Problem) bool { return p.File == parent.Name && p.Key == key }) {
			continue // The entry itself could not be read.
		}
		name := parent.Path(entry)
		source, err := in.read(name, chain)
		if err != nil {
			in.Errors = append(in.Errors, Problem{parent.Name, parent.Line(key), key, err.Error()})
			continue
		}
		in.includedAt[RealPath(name)] = fmt.Sprintf("%s:%d", parent.Name, parent.Line(key))
		included := parseIncluded(name, source)
		in.sources = slices.Concat(in.sources, included.Sources())
		in.merge(included)
		in.includeAll(included, append(slices.Clone(chain), name))
	}
}

func (in *includer) read(name string, chain []string) ([]byte, error) {
	path := RealPath(name)
	switch {
	case name == "":
		return nil, errors.New("cannot be empty")
	case slices.ContainsFunc(chain, func(outer string) bool { return RealPath(outer) == path }):
		return nil, fmt.Errorf("files include each other in a cycle: %s → %s", strings.Join(chain, " → "), name)
	case in.includedAt[path] != "":
		return nil, fmt.Errorf("%s is already included at %s", name, in.includedAt[path])
	case len(in.includedAt) == maxIncludedFiles:
		return nil, fmt.Errorf("at most %d files can be included", maxIncludedFiles)
	}
	source, err := human.ReadFile(name, max(maxIncludedBytes-in.bytesRead, 0))
	in.bytesRead += len(source)
	switch {
	case errors.Is(err, human.ErrTooLarge):
		return nil, fmt.Errorf("with %s, the included files are over their limit of %d MiB", name, maxIncludedBytes>>20)
	case err == nil && len(bytes.TrimSpace(source)) == 0:
		return nil, fmt.Errorf("%s is empty", name)
	}
	return source, err
}

// RealPath is the same for all the names of one file.
func RealPath(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

func parseIncluded(name string, source []byte) *File {
	f := newFile(name)
	root := f.parseYAML(source)
	if root == nil {
		return f
	}
	d := decoder{file: f, source: strings.Split(string(source), "\n")}
	f.refuseMainKeys(d, root)
	d.decode(root, reflect.ValueOf(&f.Config).Elem(), location{})
	for name, target := range f.Targets {
		for _, path := range []*string{&target.TLS.CAFile, &target.TLS.CertFile, &target.TLS.KeyFile} {
			if *path != "" { // Once merged, a relative path would start from the main file's folder.
				*path = RealPath(f.Path(*path))
			}
		}
		f.Targets[name] = target
	}
	return f
}

func (f *File) refuseMainKeys(d decoder, root *yaml.Node) {
	if root.Kind != yaml.MappingNode {
		return
	}
	entries := d.entries(root, location{})
	for field := range reflect.TypeFor[Config]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if hasEntry(entries, key) && !slices.Contains(includable, key) {
			f.Errorf(key, "belongs in the main file; an included file may have %s", strings.Join(includable, ", "))
		}
	}
}

func (in *includer) merge(included *File) {
	in.Errors = append(in.Errors, included.Errors...)
	twice := slices.Concat(
		mergeNames(&in.Agents, included.Agents, "agents."),
		mergeNames(&in.Targets, included.Targets, "targets."),
		mergeNames(&in.Tools, included.Tools, "tools."),
		mergeNames(&in.Caps, included.Caps, "caps."),
	)
	slices.Sort(twice)
	for _, key := range twice {
		cause := fmt.Sprintf("is defined twice; the first is at %s:%d", in.fileOf(key), in.Line(key))
		in.Errors = append(in.Errors, Problem{included.Name, included.Line(key), key, cause})
	}
	for key, at := range included.positions {
		section, _, isNamed := strings.Cut(key, ".")
		if isNamed && slices.Contains(includable, section) && !withinAny(key, twice) {
			in.positions[key], in.includedFrom[key] = at, included.Name
			in.interpolated[key] = included.interpolated[key]
		}
	}
	in.appendTests(included)
}

// appendTests numbers an included file's tests on from those before them.
func (in *includer) appendTests(included *File) {
	for key, at := range included.positions {
		var i int
		if _, err := fmt.Sscanf(key, "tests[%d]", &i); err == nil {
			_, rest, _ := strings.Cut(key, "]")
			key = fmt.Sprintf("tests[%d]%s", len(in.Tests)+i, rest)
			in.positions[key], in.includedFrom[key] = at, included.Name
		}
	}
	in.Tests = append(in.Tests, included.Tests...)
}

// mergeNames adds what is new to a section, and returns the keys of the names that it had already.
func mergeNames[V any](section *map[string]V, more map[string]V, prefix string) (twice []string) {
	if *section == nil && len(more) > 0 {
		*section = map[string]V{}
	}
	for name, value := range more {
		if _, taken := (*section)[name]; taken {
			twice = append(twice, prefix+name)
		} else {
			(*section)[name] = value
		}
	}
	return twice
}
