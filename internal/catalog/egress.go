package catalog

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/expr"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/jsondata"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/schema"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/weblink"
)

func (c *compiler) compileLabels(key string, t *Tool, scope expr.Scope) {
	for i, label := range t.Labels {
		c.OneOf(index(key+".labels", i), label, config.AllLabels...)
	}
	for i, source := range t.EgressTo {
		t.egressTo = append(t.egressTo, c.Template(index(key+".egress_to", i), source, scope))
	}
	c.checkEgressTo(key+".egress_to", t)
	if t.Labels != nil {
		t.urlParams, t.takesMailAddress = schema.URLNames(t.Params), schema.TakesMailAddress(t.Params)
	}
	if t.Labels.Has(config.Egress) && t.objectUsesURL() {
		c.Errorf(key+".object", "is read at an address that the agent gives, before anyone approves, so that read "+
			"could send private data out; remove `object`, or leave the URL out of it")
	}
}

func (t *Tool) objectUsesURL() bool {
	if t.Object == nil || t.Object.Request == nil || t.urlParams == nil {
		return false
	}
	isURL := func(origin string) bool {
		name, isParam := strings.CutPrefix(origin, "params.")
		return origin == "params" || isParam && slices.Contains(t.urlParams, name)
	}
	hasURL := func(e *expr.Expr) bool { return slices.ContainsFunc(e.Origins, isURL) }
	usesResource := func(e *expr.Expr) bool { return e.Reads("resource") }
	exprs := t.Object.Request.Exprs()
	return slices.ContainsFunc(exprs, hasURL) ||
		slices.ContainsFunc(exprs, usesResource) && slices.ContainsFunc(t.resource.Exprs, hasURL)
}

// HasLabel reports whether some tool has one of these labels.
func (c *Catalog) HasLabel(labels ...string) bool {
	return anyHasLabel(slices.Collect(maps.Values(c.Tools)), labels...)
}

func anyHasLabel(tools []*Tool, labels ...string) bool {
	return slices.ContainsFunc(tools, func(t *Tool) bool { return slices.ContainsFunc(labels, t.Labels.Has) })
}

// Destination says where an egress call's arguments go. It refuses a call that names our own address: a browser that
// an agent drives might be signed in here, and could then approve for it.
func (c *Call) Destination() (to target.Destination, err error) {
	addresses, isKnown := c.addresses()
	texts := jsondata.Strings(c.Input.Params)
	if c.catalog.isNamedIn(addresses, texts) {
		return to, fault.New(fault.Forbidden, msg.NamesOurAddress)
	}
	if !isKnown || len(addresses) == 0 {
		return target.Destination{IsNowhere: isKnown}, nil
	}
	var hosts []string
	for _, address := range addresses {
		hosts = append(hosts, weblink.Host(address))
	}
	for _, text := range texts {
		hosts = append(hosts, weblink.Mentions(text)...)
	}
	if hosts = slices.Compact(hosts); len(hosts) == 1 {
		to.Host = hosts[0]
	}
	if values := slices.Collect(maps.Values(c.params())); len(values) == 1 && values[0] == any(addresses[0]) {
		to.Link = addresses[0]
	}
	return to, nil
}

// addresses returns those that the call reaches. isKnown is false if it may reach others.
func (c *Call) addresses() (addresses []string, isKnown bool) {
	if c.egressTo == nil {
		addresses = c.addressesInParams()
		return addresses, addresses != nil
	}
	isKnown = true
	for _, template := range c.egressTo {
		address, err := template.Text(c.vars)
		isKnown = isKnown && err == nil
		if address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses, isKnown
}

// addressesInParams is for a tool without `egress_to`. A write's optional URL, such as a message's picture, is not
// where that write goes. Nor is any URL of a tool that takes a mail address.
func (c *Call) addressesInParams() (addresses []string) {
	if c.takesMailAddress {
		return nil
	}
	for _, name := range c.urlParams {
		value, isGiven := c.params()[name]
		if isGiven && (c.IsRead() || slices.Contains(c.Schema.Required(), name)) {
			encoded, _ := jsondata.Encode(value) // It was decoded from JSON.
			addresses = append(addresses, jsondata.Strings(encoded)...)
		}
	}
	return addresses
}

// isNamedIn reports whether a call goes to us, or has our base_url anywhere in its texts. The address that we listen on
// counts only as a destination: nobody is signed in there, and a text may well speak of somebody's localhost:8080.
func (c *Catalog) isNamedIn(addresses, texts []string) bool {
	base, _ := url.Parse(c.BaseURL) // It has been checked.
	public := weblink.Server{Host: base.Host, Path: c.BasePath}
	listening := weblink.Server{Host: c.Listen}
	return slices.ContainsFunc(slices.Concat(addresses, texts), public.IsNamedIn) ||
		slices.ContainsFunc(addresses, listening.IsNamedIn)
}

// SetTrail gives rules the variable `trail`. It must come before Bind.
func (c *Call) SetTrail(tools, labels []string) {
	c.vars["trail"] = map[string]any{"tools": tools, "labels": labels}
}

// rule compiles a condition that decides on a call of t. Only those can read the trail.
func (c *compiler) rule(key string, source config.Expr, t *Tool, scope expr.Scope) *expr.Expr {
	compiled := c.condition(key, source, scope.With("trail"))
	if compiled != nil && compiled.Reads("trail") {
		t.ReadsTrail, c.RulesReadTrail = true, true
	}
	return compiled
}
