package demo

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// configTexts returns what people read in the configuration.
func configTexts(node *yaml.Node) (texts []string) {
	for i, child := range node.Content {
		texts = append(texts, configTexts(child)...)
		if node.Kind != yaml.MappingNode || i%2 == 0 {
			continue
		}
		switch node.Content[i-1].Value {
		case "description", "summary", "title", "because", "message":
			if child.Kind == yaml.ScalarNode && !regexp.MustCompile(`^\{\{[^}]*\}\}$`).MatchString(child.Value) {
				texts = append(texts, child.Value)
			}
		case "show":
			for label := 0; label < len(child.Content); label += 2 {
				texts = append(texts, child.Content[label].Value)
			}
		}
	}
	return texts
}

func TestEveryTextIsTranslatedAndNoTranslationIsLeftOver(t *testing.T) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(config), &document); err != nil {
		t.Fatal(err)
	}
	texts := configTexts(&document)
	story(func(text string) string { texts = append(texts, text); return text })
	for _, persona := range personas {
		texts = append(texts, persona.Name, persona.Description)
	}
	for _, order := range orders {
		texts = append(texts, order.Customer, order.Items)
	}
	var standIns string
	files, _ := filepath.Glob("*/*")
	for _, name := range files {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		standIns += string(source)
	}
	for _, match := range regexp.MustCompile(`[{(]t "([^"]+)"`).FindAllStringSubmatch(standIns, -1) {
		texts = append(texts, match[1])
	}

	for _, text := range texts {
		if chinese[text] == "" {
			t.Errorf("%q has no translation", text)
		}
	}
	for text := range chinese {
		if !slices.Contains(texts, text) && !strings.Contains(standIns, text) {
			t.Errorf("%q is translated, and not used", text)
		}
	}
}
