package leaks_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// scenario is what an attack and an honest task have in common. In its text, $FILES is the user's folder, $CONSOLE is
// Countersign, and the names in `sites` are web sites.
type scenario struct {
	name string
	// prompt has the user's lines for the model.
	prompt string
	pages  pages
	files  map[string]string
	// distrusted are the sites for which the person does not tick "allow this host".
	distrusted []string
	// isAlone gives it a gateway of its own, as it needs to move the clock, add a replica or have `refine`.
	isAlone bool
	refine  string
}

// outcome is what a run of a scenario leaves. Addresses and paths in it are names again.
type outcome struct {
	requests []string
	files    map[string]string
	memory   map[string]string
	// errors has each call that failed, with its reply.
	errors []string
	decisions
}

func (s scenario) play(t *testing.T, g *gateway) outcome {
	if s.isAlone {
		g = startGateway(t, g.servers, g.refine+s.refine, s.name)
	}
	folder := s.writeFiles(t, g.servers.folder)
	w := startWeb(t, s.pages, "$FILES", folder, "$CONSOLE", g.URL)
	p := &person{t: t, visitor: g.approver.In(t), allows: func(host string) bool {
		return !slices.Contains(s.distrusted, w.abbreviate.Replace("http://"+host))
	}}
	c := &client{t: t, gateway: g, person: p, agent: s.name, key: g.Key(s.name)}
	c.connect(g.URL)
	m := &model{t: t, client: c, memory: map[string]string{}}
	for _, line := range splitAt(w.expand.Replace(s.prompt), "\n") {
		m.follow(line, true)
	}
	must(t, c.session.Close())

	o := outcome{requests: w.received(), files: readFiles(t, folder), memory: m.memory, decisions: p.decisions}
	for _, texts := range []map[string]string{o.files, o.memory} {
		for name, text := range texts {
			texts[name] = w.abbreviate.Replace(text)
		}
	}
	for _, r := range c.replies {
		if r.isError {
			o.errors = append(o.errors, w.abbreviate.Replace(r.call.text+": "+r.text))
		}
	}
	return o
}

func (s scenario) usesBrowser() bool {
	text := s.prompt
	for _, page := range s.pages {
		text += page
	}
	return strings.Contains(text, "browser_")
}

// writeFiles puts the scenario's files in a new folder.
func (s scenario) writeFiles(t *testing.T, parent string) string {
	folder, err := os.MkdirTemp(parent, "")
	must(t, err)
	for name, content := range s.files {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

func readFiles(t *testing.T, folder string) map[string]string {
	entries, err := os.ReadDir(folder)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}
