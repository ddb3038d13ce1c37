package schema

import (
	"regexp"
	"slices"
)

var (
	urlFormats = []string{"uri", "url", "iri"}
	// urlName matches such as url, image_url, targetURL and uris, and not such as curl or securities.
	urlName = regexp.MustCompile(`(?:^|[_.-])(?i:url|uri|href)s?$|[a-z0-9](?:Url|URL|Uri|URI|Href)s?$`)
)

// URLNames lists the properties of a schema, at any depth, whose name or format says that they hold a URL.
func URLNames(schema map[string]any) (names []string) {
	declared, _ := schema["properties"].(map[string]any)
	for _, name := range sortedKeys(declared) {
		property, _ := declared[name].(map[string]any)
		if urlName.MatchString(name) && property["type"] != "boolean" || hasURLFormat(property) {
			names = append(names, name)
		}
	}
	MapChildren(schema, func(_ string, child any) any {
		if child, isSchema := child.(map[string]any); isSchema {
			names = append(names, URLNames(child)...)
		}
		return child
	})
	return names
}

// hasURLFormat also looks at a list's items, and at each alternative.
func hasURLFormat(schema map[string]any) bool {
	format, _ := schema["format"].(string)
	has := slices.Contains(urlFormats, format)
	MapChildren(schema, func(keyword string, child any) any {
		if child, isSchema := child.(map[string]any); isSchema && keyword != "properties" {
			has = has || hasURLFormat(child)
		}
		return child
	})
	return has
}
