package mcptarget

import (
	"cmp"
	"crypto/tls"
	"net/url"
	"path/filepath"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

// Settings are a target's, with what the catalog has made of them. Their paths are absolute.
type Settings struct {
	config.Target
	// Program is the first word of a command.
	Program string
	// Cwd is where a command runs. If it is empty, each owner of sessions gets a folder under OwnFolders.
	Cwd, OwnFolders string
	// Endpoint and TLSConfig are for a server with a URL.
	Endpoint  *url.URL
	TLSConfig *tls.Config
}

// Secrets returns the credentials in the server's URL, or in its command and environment.
// Those include what it inherits, such as a proxy's password.
func (s Settings) Secrets() (secrets []string) {
	if len(s.MCP.Command) == 0 {
		return credential.In("", s.Endpoint.String())
	}
	command := s.command(noOwner)
	for i, argument := range command.Args {
		secrets = append(secrets, credential.In(credential.FlagBefore(command.Args, i), argument)...)
	}
	for name, value := range command.Environment() {
		secrets = append(secrets, credential.In(name, value)...)
	}
	return secrets
}

const (
	// noOwner runs a server outside any operation, as for a probe. It gets a temporary folder.
	noOwner = ""
	// sharedOwner names the folder of a server that all conversations share.
	sharedOwner = "shared"
)

// command says how to run the server for the sessions of that owner.
func (s Settings) command(owner string) mcpconn.Command {
	program := cmp.Or(s.Program, s.MCP.Command[0])
	command := mcpconn.Command{Args: append([]string{program}, s.MCP.Command[1:]...), Env: s.MCP.Env, Dir: s.Cwd}
	if s.Cwd == "" && owner != noOwner {
		command.Dir = filepath.Join(s.OwnFolders, owner)
		command.OwnsDir = true
	}
	return command
}
