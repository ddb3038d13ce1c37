package mcpjson

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/jsondata"
)

// target is a server as it is reached now, and as it is written.
type target struct {
	mcp     config.MCP
	headers map[string]string
	written importer.Mapping
}

func (s *settings) convert(source server) (t target) {
	if source.Command != "" {
		return s.convertCommand(source)
	}
	address := s.value("", source.URL, "the url", importer.Variable(s.name, "url"))
	t.mcp.URL = address.actual
	t.written.Set("mcp", importer.Mapping{{Key: "url", Value: address.written}})
	var headers importer.Mapping
	t.headers, headers = convertAll(source.Headers, func(name, value string) setting {
		return s.value(name, value, "the value of headers."+name, importer.Variable(s.name, name))
	})
	t.written.SetIfAny("headers", headers)
	return t
}

func (s *settings) convertCommand(source server) (t target) {
	paths := relativePaths{base: s.workspace()}
	cwd := paths.folder(s.plain(source.Cwd))
	if cwd.actual != "" {
		paths = relativePaths{base: cwd.actual, runsThere: true}
	}
	var written []any
	for _, word := range s.command(source, paths) {
		t.mcp.Command = append(t.mcp.Command, word.actual)
		written = append(written, word.written)
	}
	var mcp, env importer.Mapping
	mcp.Set("command", written)
	t.mcp.Env, env = convertAll(source.Env, func(name, value string) setting {
		variables := []string{importer.Variable(name), importer.Variable(s.name, name)}
		return paths.value(name, s.value(name, value, "the value of env."+name, variables...))
	})
	mcp.SetIfAny("env", env)
	if cwd.actual != "" {
		t.mcp.Cwd = cwd.actual
		mcp.Set("cwd", cwd.written)
	}
	t.written.Set("mcp", mcp)
	return t
}

func convertAll(
	source map[string]jsontext.Value, convert func(name, value string) setting,
) (actual map[string]string, written importer.Mapping) {
	actual = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(source)) {
		value := convert(name, jsondata.Text(source[name]))
		actual[name] = value.actual
		written.Set(name, value.written)
	}
	return actual, written
}

// assignment matches --flag=VALUE and NAME=VALUE.
var assignment = regexp.MustCompile(`(?s)^(-{0,2}[\w.-]+)=(.+)$`)

func (s *settings) command(source server, paths relativePaths) []setting {
	program := s.value("", source.Command, "the command", importer.Variable(s.name, "command"))
	words := []setting{paths.program(program)}
	args := make([]string, len(source.Args))
	for i, raw := range source.Args {
		args[i] = jsondata.Text(raw) // Clients also take a number or a boolean.
		words = append(words, s.argument(args, i, paths))
	}
	return words
}

// argument converts args[i], in view of the argument before it.
func (s *settings) argument(args []string, i int, paths relativePaths) setting {
	flag, place := credential.FlagBefore(args, i), fmt.Sprintf("args[%d]", i)
	if credential.IsName(flag) {
		return paths.value(flag, s.value(flag, args[i], place, importer.Variable(s.name, flag)))
	}
	parts := assignment.FindStringSubmatch(args[i])
	if parts == nil || s.hasOwnCredential("", parts[1]) { // A token may end in = too.
		return paths.value(flag, s.value(flag, args[i], place, importer.Variable(s.name, "arg", fmt.Sprint(i))))
	}
	name := parts[1]
	value := paths.value(name, s.value(name, parts[2], "what follows the = in "+place, importer.Variable(s.name, name)))
	return setting{actual: name + "=" + value.actual, written: name + "=" + value.written}
}

// relativePaths makes a server's paths absolute: its client ran it in the project's folder, and we use an empty one.
type relativePaths struct {
	// base is the folder that the paths start from.
	base string
	// runsThere is set if base is the server's cwd. Only the program's path then needs to change.
	runsThere bool
}

var (
	// dotted matches what is plainly a relative path, also in a volume (.:/work) or after a scheme (file:./x.db).
	dotted = regexp.MustCompile(`^([a-z][a-z0-9+]+:/{0,3})?(\.\.?)($|[/\\:].*$)`)
	// pathName matches the name of a variable or a flag whose value is a path.
	pathName = regexp.MustCompile(`(?i)(path|file|dir|directory|folder|root|home|config|workspace|repo|repository)s?$`)
)

// folder converts a cwd.
func (p relativePaths) folder(cwd setting) setting {
	if cwd.actual == "" || filepath.IsAbs(cwd.actual) {
		return cwd
	}
	return literal(filepath.Join(p.base, cwd.actual))
}

// program converts a command's first word. A bare name is left to the PATH.
func (p relativePaths) program(name setting) setting {
	isBare := filepath.Base(name.actual) == name.actual
	if isBare || filepath.IsAbs(name.actual) || strings.Contains(name.actual, " ") && !p.exists(name.actual) {
		return name
	}
	return p.under(name)
}

// value converts an argument or a variable's value, if that is a relative path. label is its name, if it has one.
func (p relativePaths) value(label string, value setting) setting {
	if p.runsThere || value.actual == "" || filepath.IsAbs(value.actual) {
		return value
	}
	parts := dotted.FindStringSubmatch(value.actual)
	switch {
	case parts != nil && value.referenced == nil:
		scheme, dots, rest := parts[1], parts[2], parts[3]
		return literal(scheme + filepath.Join(p.base, dots) + rest)
	case parts != nil && parts[1] == "", p.isPath(label, value.actual):
		return p.under(value)
	default:
		return value
	}
}

// isPath judges a value that does not start with a dot, by what is in the folder.
func (p relativePaths) isPath(label, value string) bool {
	folder, extension := filepath.Dir(value), filepath.Ext(value)
	if folder == "." && extension == "" { // NODE_ENV=test is no path, even beside a folder of that name.
		return (label == "" || pathName.MatchString(label)) && p.exists(value)
	}
	isNewFile := folder != "." && extension != "" && p.exists(folder)
	return isNewFile || p.exists(value)
}

func (p relativePaths) exists(path string) bool {
	_, err := os.Stat(filepath.Join(p.base, path))
	return err == nil
}

// under puts the base before a path, which may name variables.
func (p relativePaths) under(path setting) setting {
	if path.referenced == nil {
		return literal(filepath.Join(p.base, path.actual))
	}
	base := literal(p.base + string(filepath.Separator))
	return setting{actual: base.actual + path.actual, written: base.written + path.written, referenced: path.referenced}
}
