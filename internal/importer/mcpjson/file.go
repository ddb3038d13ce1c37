package mcpjson

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// MaxSize bounds the file, in bytes. Some clients keep all their settings in it.
const MaxSize = 16 << 20

// maxNesting keeps the parser, which is recursive, within its stack.
const maxNesting = 10_000

var errDisabled = errors.New("it is disabled")

// server is one entry of the file, in any client's spelling.
type server struct {
	Type      string                    `json:"type"`
	Command   string                    `json:"command"`
	Args      []jsontext.Value          `json:"args"`
	Env       map[string]jsontext.Value `json:"env"`
	URL       string                    `json:"url"`
	ServerURL string                    `json:"serverUrl"`
	HTTPURL   string                    `json:"httpUrl"`
	Headers   map[string]jsontext.Value `json:"headers"`

	Disabled      bool     `json:"disabled"`
	Enabled       *bool    `json:"enabled"`
	DisabledTools []string `json:"disabledTools"`
	ExcludeTools  []string `json:"excludeTools"`
	IncludeTools  []string `json:"includeTools"`

	Cwd     string `json:"cwd"`
	EnvFile string `json:"envFile"`
}

// parseFile returns the servers by name, each still to be read, so that one that is malformed costs no other.
func parseFile(source []byte) (map[string]jsontext.Value, error) {
	if nesting(source) > maxNesting {
		return nil, errors.New("it is nested too deeply")
	}
	standard, err := hujson.Standardize(append(source, '\n'))
	if err != nil {
		// The rest of the message may quote a secret that lacks its quotes.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("not valid JSON, at %s", place)
	}
	var file struct {
		MCPServers map[string]jsontext.Value `json:"mcpServers"`
		Servers    map[string]jsontext.Value `json:"servers"`
		MCP        struct {
			Servers map[string]jsontext.Value `json:"servers"`
		} `json:"mcp"`
	}
	if err := decode(standard, &file); err != nil {
		return nil, err
	}
	for _, servers := range []map[string]jsontext.Value{file.MCPServers, file.Servers, file.MCP.Servers} {
		if len(servers) > 0 {
			return servers, nil
		}
	}
	return nil, errors.New(`it lists no server under "mcpServers" or "servers"`)
}

func nesting(source []byte) (deepest int) {
	depth := 0
	for _, c := range source {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

// decode says where a value is wrong, and does not quote it.
func decode(source []byte, into any) error {
	err := json.Unmarshal(source, into)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s has the wrong type", cmp.Or(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "it"))
	}
	return err
}

func parseServer(source jsontext.Value) (s server, err error) {
	if err := decode(source, &s); err != nil {
		return s, err
	}
	s.URL = cmp.Or(s.URL, s.ServerURL, s.HTTPURL)
	switch {
	case s.Disabled || s.Enabled != nil && !*s.Enabled:
		err = errDisabled
	case s.Type == "sse" || s.Type == "ws":
		err = fmt.Errorf("its transport is %s, and only stdio and streamable HTTP are supported", s.Type)
	case (s.Command == "") == (s.URL == ""):
		err = errors.New("it must have either a command or a url")
	case s.EnvFile != "":
		err = errors.New("it has an envFile, which is not read; list its variables under env instead")
	}
	return s, err
}

// hides reports whether the client keeps this tool from its agent.
func (s server) hides(tool string) bool {
	return slices.Contains(s.DisabledTools, tool) || slices.Contains(s.ExcludeTools, tool) ||
		s.IncludeTools != nil && !slices.Contains(s.IncludeTools, tool)
}
