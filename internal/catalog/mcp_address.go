package catalog

// An MCP server's address is shown to people, and is part of its tools' contracts. So it holds no secret,
// and must not move from one release to the next.

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/target"
)

// commandAddress has only the program's name and a hash, since any argument may be a secret that we cannot tell.
// The hash leaves out the credentials, so that they can be rotated. Any other change, such as to a folder or a
// database's URL, makes it another server.
func (c *compiler) commandAddress(key string, server *config.MCP) string {
	var arguments []string
	for i, argument := range server.Command {
		flag := credential.FlagBefore(server.Command, i)
		arguments = append(arguments, c.hashedPart(index(key+".command", i), flag, argument))
	}
	env := map[string]string{}
	for name, value := range server.Env {
		env[name] = c.hashedPart(key+".env."+name, name, value)
	}
	hashed := []any{arguments, env}
	if cwd := filepath.Clean(server.Cwd); cwd != "." { // Releases without `cwd` ran every command there.
		hashed = append(hashed, cwd)
	}
	program, _, _ := strings.Cut(filepath.Base(server.Command[0]), " ")
	return "stdio:" + program + "#" + fingerprint(hashed...)[:8]
}

// hashedPart returns the value at key without its credentials. name is its variable's, or the flag before it.
func (c *compiler) hashedPart(key, name, value string) string {
	if accountHeader.MatchString(name) && !secretHeader.MatchString(name) {
		return value
	}
	kept, secrets := credential.Without(name, value), credential.In(name, value)
	for _, part := range c.Interpolated(key) {
		// Of "Bearer ${TOKEN}", the scheme has always been hashed.
		if slices.Contains(secrets, part) && !strings.Contains(kept, part) && strings.HasSuffix(value, " "+part) {
			return strings.TrimSuffix(value, part)
		}
	}
	return kept
}

// An address hides the segments of a path from longSegment bytes on, where hosted servers put their tokens,
// and other values from minHidden bytes on.
const longSegment, minHidden = 20, 6

// endpointAddress leaves out the query, and all in the path that could be a secret. A hash stands for
// them, since they may choose the account, and it must show when that changes. key is the target's.
func (c *compiler) endpointAddress(key string, t *Target, endpoint *url.URL) string {
	path := endpoint.EscapedPath()
	hidden := c.mayBeSecret(key, t, endpoint)
	slices.SortFunc(hidden, func(a, b string) int { return len(b) - len(a) })
	for _, value := range hidden {
		if len(value) >= minHidden {
			path = strings.NewReplacer(value, target.Redacted, url.PathEscape(value), target.Redacted).Replace(path)
		}
	}
	address := endpoint.Scheme + "://" + endpoint.Host + path
	if address != endpoint.String() {
		address += "#" + fingerprint(endpoint.String())[:8]
	}
	return address
}

func (c *compiler) mayBeSecret(key string, t *Target, endpoint *url.URL) []string {
	values := credential.In("", endpoint.String())
	for segment := range strings.SplitSeq(endpoint.Path, "/") {
		if len(segment) >= longSegment {
			values = append(values, segment)
		}
	}
	for _, value := range c.Interpolated(key + ".mcp.url") {
		if !strings.Contains(value, endpoint.Hostname()) && !strings.Contains(endpoint.Host, value) {
			values = append(values, value)
		}
	}
	for header := range t.Headers {
		values = append(values, c.Interpolated(key+".headers."+header)...)
	}
	return values
}
