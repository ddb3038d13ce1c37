package schema

import (
	"regexp"
	"slices"
)

var (
	urlFormats = []string{"uri", "url", "iri"}
	// urlName matches such as url, image_url, targetURL and uris, and not such as curl or securities.
	urlName     = regexp.MustCompile(`(?:^|[_.-])(?i:url|uri|href)s?$|[a-z0-9](?:Url|URL|Uri|URI|Href)s?$`)
	mailFormats = []string{"email", "idn-email"}
	// mailName matches such as email, customer_email, emailAddresses and bcc, and not such as email_id.
	mailName = regexp.MustCompile(`(?i)(?:e-?mail|mail_?address(?:es)?|^b?cc|^recipient)s?$`)
	// filterWords describe a value that only narrows a list, as in "Only return products with the given url".
	filterWords = regexp.MustCompile(`(?i)^(filter (\w+ )?by|only return \w+ with) |\bif specified, only .* returned`)
	// urlWords match such as "File path or URL", "Can be an HTTP URL" and "The URL of an image". They do not match
	// "URL-encoded", or "The ID in the page's URL".
	urlWords = regexp.MustCompile(`(?i)(?:^|[.:(] ?|\b(?:or|be|either|accepts?|supports?) )` +
		`(?:an? |the )?(?:(?:https?\S*|web|remote|public|full|absolute|valid) )*` +
		`UR[LI]s?(?:$|[.,;:)]| \(| (?:or|of|to|for|from|that|if|when)\b)`)
)

// URLNames lists the properties of a schema, at any depth, whose name or format says that they hold a URL.
func URLNames(schema map[string]any) []string { return namesWhere(schema, holdsURL) }

// MayTakeURL reports whether only its description says that some property can be a URL.
func MayTakeURL(schema map[string]any) bool {
	isDescribedAsURL := func(name string, property map[string]any) bool {
		return takesFreeText(property) && isDescribedWith(urlWords, property) && !holdsURL(name, property)
	}
	return len(namesWhere(schema, isDescribedAsURL)) > 0
}

// TakesMailAddress reports whether some property's name or format says that it holds one.
func TakesMailAddress(schema map[string]any) bool {
	holdsAddress := func(name string, property map[string]any) bool {
		return takesFreeText(property) && (mailName.MatchString(name) || hasFormat(property, mailFormats))
	}
	return len(namesWhere(schema, holdsAddress)) > 0
}

// namesWhere lists the properties that match, at any depth.
func namesWhere(schema map[string]any, matches func(name string, property map[string]any) bool) (names []string) {
	declared, _ := schema["properties"].(map[string]any)
	for _, name := range sortedKeys(declared) {
		property, _ := declared[name].(map[string]any)
		if matches(name, property) && !isDescribedWith(filterWords, property) {
			names = append(names, name)
		}
	}
	MapChildren(schema, func(_ string, child any) any {
		if child, isSchema := child.(map[string]any); isSchema {
			names = append(names, namesWhere(child, matches)...)
		}
		return child
	})
	return names
}

func holdsURL(name string, property map[string]any) bool {
	return takesFreeText(property) && (urlName.MatchString(name) || hasFormat(property, urlFormats))
}

// takesFreeText is false of a switch, a number or a fixed choice.
func takesFreeText(property map[string]any) bool {
	kind, _ := property["type"].(string)
	isFixed := property["enum"] != nil || property["const"] != nil
	return !isFixed && !slices.Contains([]string{"boolean", "integer", "number"}, kind)
}

func isDescribedWith(words *regexp.Regexp, property map[string]any) bool {
	description, _ := property["description"].(string)
	return words.MatchString(description)
}

// hasFormat also looks at a list's items, and at each alternative.
func hasFormat(schema map[string]any, formats []string) bool {
	format, _ := schema["format"].(string)
	has := slices.Contains(formats, format)
	MapChildren(schema, func(keyword string, child any) any {
		if child, isSchema := child.(map[string]any); isSchema && keyword != "properties" {
			has = has || hasFormat(child, formats)
		}
		return child
	})
	return has
}
