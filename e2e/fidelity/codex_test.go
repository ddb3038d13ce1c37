package fidelity_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// codex is OpenAI's Codex, which speaks the Responses API.
type codex struct{}

func (codex) name() string { return "codex" }

func (codex) script() string { return "node_modules/@openai/codex/bin/codex.js" }

// codexSettings leave the tools' timeout at its default. `codex exec` refuses a write unless the server's entry
// approves it. The last line lets it make writes side by side.
const codexSettings = `
model = "scripted"
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.apps = false
features.plugins = false
features.shell_snapshot = false
features.daemon_auto_start = false

[model_providers.scripted]
name = "scripted"
base_url = %q
wire_api = "responses"

[mcp_servers.%s]
required = true
startup_timeout_sec = 90
default_tools_approval_mode = "approve"
supports_parallel_tool_calls = true
`

func (codex) configure(t *testing.T, home, modelURL string, server entry) (arguments, env []string) {
	var settings strings.Builder
	fmt.Fprintf(&settings, codexSettings, modelURL, serverName)
	if server.URL != "" {
		fmt.Fprintf(&settings, "url = %q\n", server.URL)
	} else {
		fmt.Fprintf(&settings, "command = %q\nargs = %s\n", server.Command, toJSON(server.Args))
	}
	for name, value := range server.Env {
		fmt.Fprintf(&settings, "env.%s = %q\n", name, value)
	}
	for name, value := range server.Headers {
		fmt.Fprintf(&settings, "http_headers.%s = %q\n", name, value)
	}
	writeSettings(t, filepath.Join(home, ".codex", "config.toml"), settings.String())
	return []string{"exec", "--skip-git-repo-check", "Do the task."}, nil
}

func (codex) asksForReply(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Path == "/responses"
}

func (codex) reply(calls []toolCall) []any {
	var items []args
	for _, call := range calls {
		items = append(items, args{
			"type":      "function_call",
			"call_id":   call.id,
			"namespace": "mcp__" + serverName,
			"name":      call.tool,
			"arguments": toJSON(call.args),
		})
	}
	if len(calls) == 0 {
		content := []args{{"type": "output_text", "text": "Done."}}
		items = append(items, args{"type": "message", "role": "assistant", "content": content})
	}
	events := []any{args{"type": "response.created", "response": args{"id": "response"}}}
	for _, item := range items {
		events = append(events, args{"type": "response.output_item.done", "item": item})
	}
	return append(events, args{"type": "response.completed", "response": args{"id": "response"}})
}

func (codex) answer(request []byte, call toolCall) (answer, error) {
	var body struct {
		Input []struct {
			Type   string
			CallID string `json:"call_id"`
			Output json.RawMessage
		}
	}
	if err := json.Unmarshal(request, &body); err != nil {
		return answer{}, err
	}
	for _, item := range body.Input {
		if item.Type == "function_call_output" && item.CallID == call.id {
			return readCodexOutput(item.Output)
		}
	}
	return answer{}, fmt.Errorf("Codex gave its model no output for %s", call.id)
}

// codexTiming is what Codex puts before each output.
var codexTiming = regexp.MustCompile(`^Wall time: [\d.]+ seconds\nOutput:\n?`)

// readCodexOutput reads a text, or a list of texts and images.
func readCodexOutput(output json.RawMessage) (told answer, err error) {
	if json.Unmarshal(output, &told.text) != nil {
		var parts []struct {
			Text     string
			ImageURL string `json:"image_url"`
		}
		if err := json.Unmarshal(output, &parts); err != nil {
			return answer{}, err
		}
		var texts []string
		for _, part := range parts {
			if part.ImageURL != "" {
				told.images = append(told.images, fingerprint([]byte(part.ImageURL)))
			} else {
				texts = append(texts, part.Text)
			}
		}
		told.text = strings.Join(texts, "\n")
	}
	told.text = codexTiming.ReplaceAllString(told.text, "")
	return told, nil
}
