package mcptarget

import (
	"maps"
	"slices"
	"strings"
)

// With these JSON-RPC errors a server asks for what only a person or a model could give. A tool can raise them at any
// point of its work, so they do not show that it did nothing.
const (
	codeMissingCapability = -32021
	codeNeedsURLVisit     = -32042
)

// describeInputRequests puts an `input_required` result in words for the agent, with any address that a person must open.
func describeInputRequests(result map[string]any) string {
	lines := []string{"The server asked for input, such as a person's answer or a model's, which is declined."}
	requests, _ := result["inputRequests"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		request, _ := requests[name].(map[string]any)
		params, _ := request["params"].(map[string]any)
		if message, ok := params["message"].(string); ok {
			lines = append(lines, "It says: "+message)
		}
		if address, ok := params["url"].(string); ok {
			lines = append(lines, "It asks the user to open "+address)
		}
	}
	return strings.Join(lines, "\n")
}
