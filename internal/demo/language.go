package demo

import (
	"context"
	"net/http"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/demo/site"
	"github.com/countersign/countersign/internal/i18n"
)

// A summary is stored once for all its readers, so the demo has one language: that of the first browser.

// translations has the demo's words for each language but English, by the tag of its locale.
var translations = map[string]map[string]string{"zh-Hans": chinese}

// HoldPages makes browsers wait for ReleasePages, and shows the first to AwaitBrowser. Agents pass at once.
func (d *Demo) HoldPages(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "text/html") {
			select {
			case d.firstBrowser <- r.Header.Get("Accept-Language"):
			default:
			}
			select {
			case <-d.staged:
			case <-r.Context().Done():
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (d *Demo) ReleasePages() { close(d.staged) }

// AwaitBrowser waits for the first browser, and puts the stand-ins into its language.
// It returns the configuration in that language, or nil if the English one stays.
func (d *Demo) AwaitBrowser(ctx context.Context) (*catalog.Catalog, error) {
	var locale *i18n.Locale
	select {
	case accepted := <-d.firstBrowser:
		locale, _ = i18n.Match(accepted)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	tag := locale.Tag.String()
	if translations[tag] == nil {
		return nil, nil
	}
	d.language.Set(tag, translations[tag])
	d.wiki.Translate()
	if err := d.shop.Translate(ctx); err != nil {
		return nil, err
	}
	return d.Catalog()
}

// translateYAML replaces each key and value that, as a whole, has a translation.
func translateYAML(source string, language *site.Language) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		return "", err
	}
	translateNode(&document, language)
	translated, err := yaml.Marshal(&document)
	return string(translated), err
}

func translateNode(node *yaml.Node, language *site.Language) {
	node.Value = language.T(node.Value)
	for _, child := range node.Content {
		translateNode(child, language)
	}
}
