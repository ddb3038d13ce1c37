// Package catalog turns a configuration into what runs: targets with their
// clients, and tools with their schemas, conditions and templates compiled.
// Whatever can be known to be wrong is reported here, at start, with its line.
package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/connections"
	"github.com/countersign/countersign/internal/human"
	"github.com/countersign/countersign/internal/identity"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/migrations"
)

// Catalog is a configuration that is ready to run. It never changes.
type Catalog struct {
	*config.File
	Targets  map[string]*Target
	Tools    map[string]*Tool
	Channels []Channel
	// Directory has the people who sign in with a link, and not at a provider.
	Directory identity.Directory
	// Connections is nil until UseTokens is called.
	Connections *connections.Store
	// BasePath is the path of BaseURL, or empty.
	BasePath string
	// Hash is equal on replicas that would judge and render every operation alike.
	Hash string
	// RulesReadTrail is set if any rule does. The replies of tools without labels are then noted in it too.
	RulesReadTrail bool

	// ambiguousServices has the keys that several targets would have shared.
	ambiguousServices []string
	// toolsOf holds each agent's tools by name, with its patterns resolved.
	toolsOf map[string]map[string]*Tool
}

// Read parses the file at path, without compiling it.
func Read(path string) (*config.File, error) {
	source, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; `countersign init` writes a starter, and --config names another file", path)
	} else if err != nil {
		return nil, err
	}
	return config.Parse(path, source), nil
}

func Load(path string) (*Catalog, error) {
	file, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Compile(file)
}

// Parse compiles source. name is used in messages, and to resolve relative paths.
func Parse(name string, source []byte) (*Catalog, error) { return Compile(config.Parse(name, source)) }

// Compile checks and compiles file. Its error is config.Problems, with all of them.
func Compile(file *config.File) (*Catalog, error) {
	c := &Catalog{File: file, Targets: map[string]*Target{}, Tools: map[string]*Tool{}, Directory: DirectoryOf(file)}
	c.checkServer()
	for _, role := range []*[]string{&c.Roles.Approver, &c.Roles.Operator, &c.Roles.Auditor} {
		*role = normalized(*role)
	}
	for _, name := range Names(c.Config.Targets) {
		c.Targets[name] = c.compileTarget(name)
	}
	c.separateConnections()
	for _, name := range Names(c.Config.Tools) {
		c.Tools[name] = c.compileTool(name)
	}
	c.checkUndos()
	c.checkAgents()
	c.compileCaps()
	c.compileChannels()
	c.checkRuleTests()
	if err := file.Err(); err != nil {
		return nil, err
	}
	// The hash includes the storage format, so an upgrade counts as a new configuration even if the file is the same.
	// The upgraded replicas then win the configuration election, and the old ones stop sending.
	c.Hash = fingerprint(migrations.Format, file.Config, c.headerSettings(), c.OIDC.Source())
	return c, nil
}

// Names returns a map's keys in order.
func Names[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// find returns the entry with that name, or reports that there is none. what is the word for an entry, such as "tool".
func find[V any](c *Catalog, key, what string, entries map[string]V, name string) V {
	entry, exists := entries[name]
	if !exists {
		c.Errorf(key, "no %s is named %q%s", what, name, human.Suggest(name, Names(entries)))
	}
	return entry
}

// validName matches names that are safe in a URL's path and as an MCP tool's name.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

func IsValidName(name string) bool { return validName.MatchString(name) }

func (c *Catalog) checkName(key, name string) {
	if !IsValidName(name) {
		c.Errorf(key, "a name is up to 64 letters, digits, '_', '.' and '-', and starts with a letter or digit")
	}
}

// OneOf reports an error at key unless value is one of allowed.
func (c *Catalog) OneOf(key, value string, allowed ...string) {
	if !slices.Contains(allowed, value) {
		c.Errorf(key, "%q is not one of %v%s", value, allowed, human.Suggest(value, allowed))
	}
}

func index(key string, i int) string { return fmt.Sprintf("%s[%d]", key, i) }

func normalized(entries []string) []string {
	result := make([]string, len(entries))
	for i, entry := range entries {
		result[i] = identity.Normalize(entry)
	}
	slices.Sort(result)
	return slices.Compact(result)
}

// fingerprint hashes settings, which hold only what JSON can express.
func fingerprint(settings ...any) string {
	encoded, _ := json.Marshal(settings)
	return target.Hash(encoded)[:24]
}
