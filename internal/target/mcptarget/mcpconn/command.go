package mcpconn

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// inheritedVariables tell a server where its programs and files are, how to get out of this machine's network,
// and whose certificates to trust.
var inheritedVariables = []string{
	"PATH", "HOME",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
	"AWS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "DENO_CERT", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
	"NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA", "UV_NATIVE_TLS",
}

// Command says how to run a server.
type Command struct {
	Args []string
	// Env is added to the few variables that it inherits.
	Env map[string]string
	// Dir is its working directory. If empty, each run gets a temporary one.
	Dir string
	// OwnsDir is set if Dir is the server's alone, and is made when it is first needed.
	OwnsDir bool
}

// Environment returns all of the server's variables.
func (c Command) Environment() map[string]string {
	env := map[string]string{}
	for _, name := range inheritedVariables {
		if value, isSet := os.LookupEnv(name); isSet {
			env[name] = value
		}
	}
	maps.Copy(env, c.Env)
	return env
}

func (c Command) environmentEntries() []string {
	env := c.Environment()
	entries := []string{} // With nil, os/exec would pass on all of ours.
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}

// program looks in the server's own PATH, if it is given one. os/exec would look only in ours.
func (c Command) program() string {
	if name := c.Args[0]; filepath.Base(name) == name {
		for _, folder := range filepath.SplitList(c.Env["PATH"]) {
			if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil && filepath.IsAbs(found) {
				return found
			}
		}
	}
	return c.Args[0]
}

// prepareDir returns the working directory for one run, and what to do after that run.
func (c Command) prepareDir() (dir string, cleanUp func(), err error) {
	switch {
	case c.Dir == "":
		dir, err = os.MkdirTemp("", "countersign-server-")
		return dir, func() { _ = os.RemoveAll(dir) }, err
	case c.OwnsDir:
		if err := os.MkdirAll(c.Dir, 0o700); err != nil {
			return "", nil, fmt.Errorf("%w; set data_dir to a folder that Countersign may write, or set mcp.cwd", err)
		}
	default:
		if _, err := os.Stat(c.Dir); err != nil { // os/exec would blame the program.
			return "", nil, fmt.Errorf("mcp.cwd: %w", err)
		}
	}
	return c.Dir, func() {}, nil
}
