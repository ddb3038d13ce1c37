package httptarget

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/target"
)

// envelope is a page's pagination and error metadata, from its headers and from the JSON around its items. Each
// string is the name of the field or header that reports an error, more results or a next page.
type envelope struct {
	errorField, saysMore, next string
	// saysEnd is set by has_more: false and its like, and hasEmptyNext by next: null.
	saysEnd, hasEmptyNext bool
	total, pages, limit   count
	// longest is the length of the longest list.
	longest int

	// hasItems is false when the reply is itself the item, whose own fields may have any name.
	hasItems bool
	// itemsPath has the keys that lead to the items, and asked has the values in the query of the page's request.
	itemsPath []any
	asked     []string
}

type count struct {
	name  string
	value int
	// isExact is false for a name such as `count`, which may count only this page.
	isExact bool
}

func (c *count) keepMax(other count) {
	if other.value > c.value || other.value == c.value && other.isExact {
		*c = other
	}
}

// envelopeDepth is how deep in the JSON metadata is looked for. GraphQL's pageInfo lies deepest.
const envelopeDepth = 8

// These match field and header names after normalizeName.
var (
	incompleteName = anchored(`(is|has|was|results?)?(incomplete|truncated|partial|timedout|` +
		`terminatedearly|limitexceeded|exceededtransferlimit)(results?|search|success|data)?`)
	errorName   = anchored(`errors?|error(messages?|code)|errcode|exception|fault`)
	successName = anchored(`ok|success|succeeded`)
	moreName    = anchored(`(has|is)?more(results?|items|records|pages|data|entries|itemsincollection)?` +
		`(available)?|(has|is)next(page)?`)
	endName  = anchored(`(is)?last(page)?|endof(stream|list|results)`)
	doneName = anchored(`(is)?(done|completed?|finished)`)
	nextName = anchored(`(odata)?next(page|records?|results?|continuation)?` +
		`(token|cursor|url|uri|link|href|marker|offset|key|start|id|number|after)?`)
	cursorName = anchored(`(after|end|page)?cursor|after(url|key)?|continue|continuation(token)?|` +
		`(page|pagination|paging)token|scrollid|lastevaluatedkey|bookmark`)
	totalName = anchored(`total(count|size|items|results|records|entries|elements|hits|rows)|` +
		`totalitemcount|odatacount|numfound|nbhits`)
	countName = anchored(`(items?|records?|results?)?count`)
	pagesName = anchored(`totalpages?|(total)?pagecount|(nb|num|numberof)?pages|lastpage`)
	limitName = anchored(`(page|sysparm)?(limit|size)|perpage|pagelen|` +
		`max(results|items|records|count)?|top|take|first|rows|count`)
	wrapperName = anchored(`(response)?meta(data)?|pag(ination|ing|es?|einfo|er)|` +
		`links?|cursors?|(result)?info|additionaldata`)

	// headerPrefix is what comes before such a name in a header.
	headerPrefix = regexp.MustCompile(`(?i)^(x-)?(wp-|ms-|pagination-|paging-)?`)
	// rangeTotal finds the total in a Content-Range that counts items.
	rangeTotal = regexp.MustCompile(`^(?:(\w+)[ =])?[\d*-]+/(\d+)$`)
	// pagingLink matches a Link header from a target that pages by it, and so would name a next page.
	pagingLink = regexp.MustCompile(`(?i)rel\s*=\s*"?(prev|previous|first)\b`)
)

func anchored(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// normalizeName keeps only letters, in lower case, so that has_more, hasMore and Has-More are equal.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func readEnvelope(items *expr.Expr, request target.Request, header http.Header, body any) *envelope {
	e := &envelope{hasItems: items != nil, itemsPath: slices.Concat(items.Paths()...)}
	e.asked = slices.Concat(slices.Collect(maps.Values(queryOf(request)))...)
	e.readBody(body, 0, true)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		e.readHeader(name, strings.Join(header[name], ", "))
	}
	return e
}

// readBody searches nested objects, but not list elements. aboutList is set in the parts that are known to
// describe this list. Elsewhere, it accepts only evidence that the list is incomplete.
func (e *envelope) readBody(value any, depth int, aboutList bool) {
	if list, ok := value.([]any); ok && aboutList {
		e.longest = max(e.longest, len(list))
	}
	fields, _ := value.(map[string]any)
	if depth > envelopeDepth {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		normalized := normalizeName(name)
		e.readMore(name, normalized, fields[name])
		if aboutList {
			e.readExtent(name, normalized, fields[name])
		}
		_, isList := fields[name].([]any)
		leadsToList := isList || wrapperName.MatchString(normalized) || slices.Contains(e.itemsPath, any(name))
		e.readBody(fields[name], depth+1, aboutList && leadsToList)
	}
}

func (e *envelope) readHeader(name, value string) {
	normalized := normalizeName(headerPrefix.ReplaceAllString(name, ""))
	switch normalized {
	case "link":
		if announcesNext.MatchString(value) {
			e.next = name
		}
		e.hasEmptyNext = e.hasEmptyNext || pagingLink.MatchString(value)
	case "contentrange":
		if found := rangeTotal.FindStringSubmatch(value); found != nil && found[1] != "bytes" {
			e.total.keepMax(count{name, number(found[2]), true})
		}
	case "pagination":
		fields, _ := jsondata.Decode([]byte(value))
		e.readBody(fields, 0, true)
	default:
		e.readMore(name, normalized, value)
		e.readExtent(name, normalized, value)
	}
}

// readMore notes a field that says that the reply is not all there is.
func (e *envelope) readMore(name, normalized string, value any) {
	switch {
	case incompleteName.MatchString(normalized) && isSet(value),
		normalized == "shards" && isSet(field(value, "failed")):
		e.errorField = name
	case moreName.MatchString(normalized) && isSet(value), e.isEndFlag(normalized) && text(value) == "false":
		e.saysMore = name
	case nextName.MatchString(normalized) && isSet(value), strings.HasPrefix(normalized, "link") && listsNext(value):
		e.next = name
	case cursorName.MatchString(normalized) && isSet(value) && !e.echoes(value) && e.hasItems:
		e.next = name
	case normalized == "offset" && isSet(value) && number(value) < 0 && !e.echoes(value) && e.hasItems:
		e.next = name // It is a token, not a position.
	}
}

// readExtent notes a field that says where the list ends, or that the request failed.
func (e *envelope) readExtent(name, normalized string, value any) {
	n := number(cmp.Or(text(field(value, "value")), text(value))) // Elasticsearch wraps its total.
	switch {
	case errorName.MatchString(normalized) && isSet(value),
		successName.MatchString(normalized) && text(value) == "false",
		normalized == "status" && e.hasItems && slices.Contains(unfinished, normalizeName(text(value))):
		e.errorField = name
	case moreName.MatchString(normalized) && text(value) == "false", e.isEndFlag(normalized) && text(value) == "true":
		e.saysEnd = true
	case nextName.MatchString(normalized) && !isSet(value):
		e.hasEmptyNext = true
	case n < 0:
	case totalName.MatchString(normalized), normalized == "total" && e.hasItems:
		e.total.keepMax(count{name, n, true})
	case countName.MatchString(normalized) && e.hasItems:
		e.total.keepMax(count{name, n, false})
	case pagesName.MatchString(normalized) && e.hasItems:
		e.pages.keepMax(count{name, n, true})
	case slices.Contains([]string{"limit", "perpage", "pagesize", "maxresults"}, normalized) && e.hasItems:
		e.limit = count{name: name, value: n}
	}
}

// unfinished has the values of an envelope's `status` that say that there is no whole answer.
var unfinished = strings.Fields("error fail failed failure partial pending running processing inprogress")

func (e *envelope) isEndFlag(normalized string) bool {
	return endName.MatchString(normalized) || doneName.MatchString(normalized) && e.hasItems
}

// echoes reports whether value only repeats a part of the request.
func (e *envelope) echoes(value any) bool { return slices.Contains(e.asked, text(value)) }

// listsNext reports whether value is a list of links with one to the next page.
func listsNext(value any) bool {
	links, _ := value.([]any)
	return slices.ContainsFunc(links, func(link any) bool {
		return text(field(link, "rel")) == "next" || text(field(link, "relation")) == "next"
	})
}

func queryOf(request target.Request) url.Values {
	_, query, _ := strings.Cut(request.URL, "?")
	values, _ := url.ParseQuery(query) // What can be read of it is enough.
	return values
}

// pageLimit returns the page size that a request asks for, in its query or its body.
func pageLimit(request target.Request) (limit count) {
	var read func(name string, value any)
	read = func(name string, value any) {
		n := number(value)
		if n > 0 && limitName.MatchString(normalizeName(name)) && (limit.value == 0 || n < limit.value) {
			limit = count{name: name, value: n}
		}
		fields, _ := value.(map[string]any)
		for name, element := range fields {
			read(name, element)
		}
	}
	body, err := jsondata.Decode([]byte(request.Body))
	read("", body)
	var form url.Values
	if err != nil {
		form, _ = url.ParseQuery(request.Body)
	}
	for _, values := range []url.Values{queryOf(request), form} {
		for name := range values {
			read(name, values.Get(name))
		}
	}
	return limit
}

func field(value any, name string) any {
	fields, _ := value.(map[string]any)
	return fields[name]
}

// text formats a scalar, and returns "" for null, a list or an object.
func text(value any) string {
	switch v := value.(type) {
	case []any, map[string]any:
		return ""
	case string:
		if strings.EqualFold(v, "true") || strings.EqualFold(v, "false") {
			return strings.ToLower(v)
		}
	}
	return expr.Format(value)
}

// number reads a whole number, also from text. It is negative for anything else.
func number(value any) int {
	n, err := strconv.Atoi(text(value))
	if err != nil {
		return -1
	}
	return n
}

// isSet is false for the ways in which targets say "none".
func isSet(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) > 0
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(v)), isSet)
	default:
		return !slices.Contains([]string{"", "false", "0", "-1", "null"}, text(v))
	}
}
