package config

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/countersign/countersign/internal/human"
)

var reference = regexp.MustCompile(`\$?\$\{([^}]*)\}`)

// variableName matches the names that an error may quote. Variables are usually in one case, and random secrets are not.
var variableName = regexp.MustCompile(`^([A-Z_][A-Z0-9_]*|[a-z_]+)$`)

// interpolate replaces ${NAME} and ${file:PATH}. "$${" gives a literal "${".
func (d *decoder) interpolate(text string, at location) (string, error) {
	if at.literal {
		return text, nil
	}
	var failure error
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		value, err := d.resolveVariable(match[2 : len(match)-1])
		if failure == nil {
			failure = err
		}
		d.file.interpolated[at.key] = append(d.file.interpolated[at.key], value)
		return value
	})
	return text, failure
}

func (d *decoder) resolveVariable(name string) (string, error) {
	if path, ok := strings.CutPrefix(name, "file:"); ok {
		path = d.file.Path(strings.TrimSpace(path))
		d.file.sources = append(d.file.sources, RealPath(path))
		content, err := os.ReadFile(path)
		return strings.TrimSpace(string(human.Normalize(content))), err
	}
	// An empty variable is refused too: an empty database_url would quietly
	// start a private database, and an empty token would only fail later.
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value, nil
	}
	if !variableName.MatchString(name) { // It may be part of a password, or a default such as ${URL:-postgres://…}.
		return "", errors.New("holds a ${…} that names no environment variable that is set; defaults are not supported, and $${ gives a literal ${")
	}
	return "", fmt.Errorf("the environment variable %s is not set", name)
}
