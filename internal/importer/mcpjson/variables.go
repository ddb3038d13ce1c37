package mcpjson

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/credential"
	"github.com/countersign/countersign/internal/importer"
)

// variables gives out the names of the variables that stand for values which are not copied.
type variables struct {
	// file is the path of the client's file.
	file string
	// values holds what each name stands for, so that no name stands for two things.
	values map[string]string
}

// newVariables keeps the names that the file refers to, since they have their meaning already.
func newVariables(path string, source []byte) *variables {
	v := &variables{file: path, values: map[string]string{}}
	for _, match := range reference.FindAllSubmatch(source, -1) {
		if value, name := (&settings{variables: v}).resolve(string(match[1])); name != "" {
			v.values[name] = value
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

// settings converts the values of one server.
type settings struct {
	*variables
	// name is that of its target.
	name string
	// needs says, for each variable in a written form, what to set it to.
	needs []string
	// err says why the server is left out.
	err error
}

var reference = regexp.MustCompile(`\$\{([^}]*)\}`)

// expand fills in the file's own ${…}. One that names a variable stays a reference in the written form.
func (s *settings) expand(source string) (value setting, needs []string) {
	end := 0
	for _, match := range reference.FindAllStringSubmatchIndex(source, -1) {
		actual, variable := s.resolve(source[match[2]:match[3]])
		written := literal(actual).written
		if variable != "" {
			written = "${" + variable + "}"
			needs = append(needs, variable+" as it is set now")
			value.referenced = append(value.referenced, actual)
		}
		value.actual += source[end:match[0]] + actual
		value.written += source[end:match[0]] + written
		end = match[1]
	}
	value.actual, value.written = value.actual+source[end:], value.written+source[end:]
	return value, needs
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// resolve returns the value of ${name}, and the environment variable that it came from, if any.
func (s *settings) resolve(name string) (value, variable string) {
	switch name {
	case "workspaceFolder":
		return s.workspace(), ""
	case "userHome":
		name = "HOME"
	case "/", "pathSeparator":
		return string(filepath.Separator), ""
	}
	if input, isInput := strings.CutPrefix(name, "input:"); isInput {
		name = importer.Variable(input)
	}
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(name, "env:"), ":-")
	value = os.Getenv(name)
	switch {
	case !variableName.MatchString(name):
		s.err = errors.New("it has a ${…} that names no environment variable")
	case value == "" && hasFallback:
		return fallback, ""
	case value == "":
		s.err = fmt.Errorf("it needs the environment variable %s, which is not set", name)
	}
	return value, name
}

// workspace is the project's folder. An editor keeps its file in a hidden folder there, such as .vscode.
func (s *settings) workspace() string {
	folder, _ := filepath.Abs(filepath.Dir(s.file)) // The file was just read, so its folder is known.
	if strings.HasPrefix(filepath.Base(folder), ".") {
		return filepath.Dir(folder)
	}
	return folder
}

// plain converts a value that may be copied.
func (s *settings) plain(source string) setting {
	value, needs := s.expand(source)
	s.needs = append(s.needs, needs...)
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
	if !s.hasOwnCredential(label, source) {
		return s.plain(source)
	}
	value, _ := s.expand(source)
	isTaken := func(name string) bool { return isOurs(name) || s.values[name] != "" && s.values[name] != value.actual }
	name := importer.Unique(importer.Variable("mcp", names[len(names)-1]), isTaken)
	if i := slices.IndexFunc(names, func(name string) bool { return !isTaken(name) }); i >= 0 {
		name = names[i]
	}
	s.values[name] = value.actual
	s.needs = append(s.needs, name+" to "+place)
	return setting{actual: value.actual, written: "${" + name + "}", referenced: []string{value.actual}}
}

// isOurs reports whether Countersign's own environment is likely to have this
// variable for another purpose. Using it would hand that value to the server.
func isOurs(name string) bool {
	return slices.Contains(strings.Fields(`PATH HOME USER DATABASE_URL HTTP_PROXY HTTPS_PROXY NO_PROXY`), name) ||
		strings.HasPrefix(name, "COUNTERSIGN_") || strings.HasPrefix(name, "OIDC_")
}
