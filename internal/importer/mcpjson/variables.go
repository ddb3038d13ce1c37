package mcpjson

import (
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/importer"
	"github.com/countersign/countersign/internal/importer/clientfile"
)

// variables gives out the names of the variables that stand for values which are not copied.
type variables struct {
	// secretsFolder is that of Options.
	secretsFolder string

	mu sync.Mutex
	// values holds what each name stands for, so that no name stands for two things.
	values map[string]string
}

// newVariables keeps the names that the servers refer to, since they have their meaning already.
func newVariables(servers []clientfile.Server, secretsFolder string) *variables {
	v := &variables{secretsFolder: secretsFolder, values: map[string]string{}}
	for _, s := range servers {
		texts := slices.Concat(s.Command, []string{s.URL, s.Cwd, s.EnvFile, s.OAuth.ClientID, s.OAuth.ClientSecret})
		texts = slices.AppendSeq(slices.AppendSeq(texts, maps.Values(s.Env)), maps.Values(s.Headers))
		for _, groups := range reference.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
			name, _, _ := variableOf(groups[1])
			v.values[name] = os.Getenv(name)
		}
	}
	return v
}

// setting is a value of a server, in two forms.
type setting struct {
	// actual is what the server gets now, and written what goes into the configuration.
	actual, written string
	// referenced has the values of the variables that written names.
	referenced []string
}

// literal is a value that names no variable.
func literal(value string) setting {
	return setting{actual: value, written: strings.ReplaceAll(value, "${", "$${")}
}

// need is a variable in a written form. how tells a person what to set it to, without giving the value away.
type need struct{ value, how string }

// settings converts the values of one server.
type settings struct {
	*variables
	// name is that of its target.
	name    string
	source  clientfile.Server
	earlier Listed
	// placesItself is the server's variable in placedByServer, once it has said who it is.
	placesItself string
	// hasCredentials is set once a value has held one, whether it is in the client's file or in a variable.
	hasCredentials bool

	needs map[string]need
	// read has the environment variables that were used.
	read  map[string]string
	notes []string
	// err says why the server is left out.
	err error
}

func newSettings(shared *variables, name string, source clientfile.Server, earlier Listed) *settings {
	return &settings{
		variables: shared, name: name, source: source, earlier: earlier,
		needs: map[string]need{}, read: map[string]string{}, err: source.Err,
	}
}

func (s *settings) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

// plain converts a value that may be copied.
func (s *settings) plain(source string) setting {
	value, needs := s.expand(source)
	maps.Copy(s.needs, needs)
	return value
}

// onlyReferences matches a value that has no secret of its own, such as "Bearer ${TOKEN}".
var onlyReferences = regexp.MustCompile(`(?i)^((bearer|basic|token) )?(\$\{(env:|input:)?[\w.-]+\})+$`)

// hasOwnCredential reports whether copying source would copy a credential. label is the value's name, if it has one.
func (s *settings) hasOwnCredential(label, source string) bool {
	if onlyReferences.MatchString(source) {
		return false
	}
	value, _ := s.expand(source)
	referenced := strings.Join(value.referenced, "\n")
	return slices.ContainsFunc(credential.In(label, value.actual), func(secret string) bool {
		return !strings.Contains(referenced, secret)
	})
}

// value converts source, which is copied unless it holds a credential. Then a variable stands for it, with the first
// of names that is free. label is the value's name, if it has one, and place says where in the file it is.
func (s *settings) value(label, source, place string, names ...string) setting {
	value, _ := s.expand(source)
	if len(credential.In(label, value.actual)) > 0 {
		s.hasCredentials = true
	}
	if !s.hasOwnCredential(label, source) {
		return s.plain(source)
	}
	name := s.nameFor(value.actual, names...)
	s.needs[name] = need{value: value.actual, how: "to " + place}
	return setting{actual: value.actual, written: s.refer(name), referenced: []string{value.actual}}
}

// nameFor takes the first of names that is free to stand for value.
func (v *variables) nameFor(value string, names ...string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	isTaken := func(name string) bool {
		meaning, isKnown := v.values[name]
		return isOurs(name) || isKnown && meaning != value
	}
	name := importer.Unique(importer.Variable("mcp", names[len(names)-1]), isTaken)
	if i := slices.IndexFunc(names, func(name string) bool { return !isTaken(name) }); i >= 0 {
		name = names[i]
	}
	v.values[name] = value
	return name
}

// refer returns what stands for a variable in the configuration.
func (s *settings) refer(variable string) string {
	if s.secretsFolder == "" {
		return "${" + variable + "}"
	}
	return "${file:" + s.secretFile(variable) + "}"
}

func (s *settings) secretFile(variable string) string {
	return path.Join(s.secretsFolder, s.name, variable)
}

// isOurs reports whether Countersign's own environment is likely to have this
// variable for another purpose. Using it would hand that value to the server.
func isOurs(name string) bool {
	return slices.Contains(strings.Fields(`PATH HOME USER DATABASE_URL HTTP_PROXY HTTPS_PROXY NO_PROXY`), name) ||
		strings.HasPrefix(name, "COUNTERSIGN_") || strings.HasPrefix(name, "OIDC_")
}
