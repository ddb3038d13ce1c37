package httptarget

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/target"
)

// framingHeaders say where a request goes and where it ends.
var framingHeaders = strings.Fields("Host Content-Length Transfer-Encoding Connection Upgrade Te Trailer Expect")

// CheckHeaders reports what is wrong with a target's own headers.
func CheckHeaders(c target.Compiler, key string, settings config.Target) {
	for name, value := range settings.Headers {
		checkHeaderName(c, key+".headers."+name, name)
		if !httpguts.ValidHeaderFieldValue(value) {
			c.Errorf(key+".headers."+name, "holds a line break or another control character")
		}
	}
	if _, isSet := Header(settings.Headers, "Authorization"); isSet && settings.OAuth2 != nil {
		c.Errorf(key+".oauth2", "and an Authorization header cannot both be given")
	}
}

// CheckKeyHeader reports what is wrong with the header that carries a tool's idempotency key.
func CheckKeyHeader(c target.Compiler, key string, tool config.Tool, settings config.Target) {
	name := tool.Idempotency.Header
	checkHeaderName(c, key, name)
	if _, isSet := Header(tool.Request.Headers, name); isSet || setsHeader(settings, name) {
		c.Errorf(key, "is also set under headers; Countersign makes the key itself")
	}
}

func checkHeaderName(c target.Compiler, key, name string) {
	if !httpguts.ValidHeaderFieldName(name) {
		c.Errorf(key, "%q is not a valid header name", name)
	} else if slices.Contains(framingHeaders, http.CanonicalHeaderKey(name)) {
		c.Errorf(key, "%s is set by Countersign itself", name)
	}
}

func setsHeader(settings config.Target, name string) bool {
	_, isSet := Header(settings.Headers, name)
	return isSet || settings.OAuth2 != nil && http.CanonicalHeaderKey(name) == "Authorization"
}

// Header finds a configured header, however its name is capitalized.
func Header(headers map[string]string, name string) (value string, isSet bool) {
	for configured, value := range headers {
		if http.CanonicalHeaderKey(configured) == http.CanonicalHeaderKey(name) {
			return value, true
		}
	}
	return "", false
}
