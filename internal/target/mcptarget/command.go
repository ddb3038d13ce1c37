package mcptarget

import (
	"cmp"
	"path/filepath"

	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/target/mcptarget/mcpconn"
)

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

// credentialsOf includes those that the server inherits, such as a proxy's password.
func credentialsOf(command mcpconn.Command) (secrets []string) {
	for i, argument := range command.Args {
		secrets = append(secrets, credential.In(credential.FlagBefore(command.Args, i), argument)...)
	}
	for name, value := range command.Environment() {
		secrets = append(secrets, credential.In(name, value)...)
	}
	return secrets
}
