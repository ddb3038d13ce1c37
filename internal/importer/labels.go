package importer

import (
	"github.com/countersign/countersign/internal/config"
	"github.com/countersign/countersign/internal/schema"
)

// Traits are what a tool's source says of it, besides its parameters.
type Traits struct {
	// IsOpenWorld is set if the tool states that it deals with the outside world.
	IsOpenWorld bool
	// MayTakeURL is set if a parameter holds either a URL or something else, such as a file's path.
	MayTakeURL bool
	// HasCredentials is set if its server is given any.
	HasCredentials bool
}

// GuessLabels returns the labels that a tool gets when nobody has chosen any. It has one at least.
func GuessLabels(tool Tool, traits Traits) (labels config.Labels) {
	takesURL := traits.MayTakeURL || len(schema.URLNames(tool.Params)) > 0
	isUntrusted := takesURL || traits.IsOpenWorld
	if isUntrusted {
		labels = append(labels, config.Untrusted)
	}
	if !isUntrusted || traits.HasCredentials || traits.MayTakeURL {
		labels = append(labels, config.Private)
	}
	if takesURL || traits.IsOpenWorld && !tool.IsRead {
		labels = append(labels, config.Egress)
	}
	return labels
}
