package fidelity_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

// gemini is Google's Gemini CLI, which speaks the Gemini API.
type gemini struct{}

func (gemini) name() string { return "gemini" }

func (gemini) script() string { return "node_modules/@google/gemini-cli/bundle/gemini.js" }

// configure leaves the tools' timeout at its default, and the loop detector on.
func (gemini) configure(t *testing.T, home, modelURL string, server entry) (arguments, env []string) {
	settings := args{
		"general":    args{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":    args{"usageStatisticsEnabled": false},
		"telemetry":  args{"enabled": false},
		"security":   args{"auth": args{"selectedType": "gemini-api-key"}, "folderTrust": args{"enabled": false}},
		"mcpServers": args{serverName: server},
	}
	writeSettings(t, filepath.Join(home, ".gemini", "settings.json"), toJSON(settings))
	env = []string{
		"GOOGLE_GEMINI_BASE_URL=" + modelURL,
		"GEMINI_API_KEY=scripted",
		// It would otherwise start itself a second time, for a larger heap.
		"GEMINI_CLI_NO_RELAUNCH=true",
	}
	return []string{"--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--prompt", "Do the task."}, env
}

func (gemini) asksForReply(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, ":streamGenerateContent")
}

func (gemini) reply(calls []toolCall) []any {
	var parts []args
	for _, call := range calls {
		name := "mcp_" + serverName + "_" + call.tool
		parts = append(parts, args{"functionCall": args{"id": call.id, "name": name, "args": call.args}})
	}
	if len(calls) == 0 {
		parts = append(parts, args{"text": "Done."})
	}
	candidate := args{"content": args{"role": "model", "parts": parts}, "finishReason": "STOP"}
	return []any{args{"candidates": []args{candidate}}}
}

type geminiPart struct {
	FunctionResponse *struct {
		ID       string
		Response struct{ Output, Error string }
	}
	InlineData *struct{ MimeType, Data string }
}

func (gemini) answer(request []byte, call toolCall) (answer, error) {
	var body struct {
		Contents []struct{ Parts []geminiPart }
	}
	if err := json.Unmarshal(request, &body); err != nil {
		return answer{}, err
	}
	for _, content := range body.Contents {
		for i, part := range content.Parts {
			if part.FunctionResponse != nil && strings.HasSuffix(part.FunctionResponse.ID, call.id) {
				return readGeminiParts(content.Parts[i:])
			}
		}
	}
	return answer{}, fmt.Errorf("Gemini CLI gave its model no response for %s", call.id)
}

// readGeminiParts reads a function's response, and the images that follow it.
func readGeminiParts(parts []geminiPart) (answer, error) {
	response := parts[0].FunctionResponse.Response
	if response.Error != "" {
		return readGeminiError(response.Error)
	}
	told := answer{text: geminiFence.Replace(response.Output)}
	for _, part := range parts[1:] {
		if part.InlineData == nil {
			break
		}
		told.images = append(told.images, part.InlineData.MimeType+fingerprint([]byte(part.InlineData.Data)))
	}
	return told, nil
}

// geminiFence removes what Gemini CLI puts around each text of a server's.
var geminiFence = strings.NewReplacer("<untrusted_context>\n", "", "\n</untrusted_context>", "")

// readGeminiError reads a tool's error. Gemini CLI repeats the model's own call, and then gives the result as JSON.
func readGeminiError(message string) (answer, error) {
	_, quoted, found := strings.Cut(message, " with response: ")
	if !found {
		return answer{text: message, isError: true}, nil
	}
	var parts [1]struct {
		FunctionResponse struct{ Response map[string]json.RawMessage }
	}
	if err := json.Unmarshal([]byte(quoted), &parts); err != nil {
		return answer{}, fmt.Errorf("%w in %s", err, message)
	}
	result := parts[0].FunctionResponse.Response
	var blocks []struct{ Text string }
	if content, has := result["content"]; has {
		if err := json.Unmarshal(content, &blocks); err != nil {
			return answer{}, fmt.Errorf("%w in %s", err, message)
		}
	}
	var texts []string
	for _, block := range blocks {
		texts = append(texts, block.Text)
	}
	delete(result, "content")
	return answer{text: strings.Join(texts, "\n"), isError: true, extra: toJSON(result)}, nil
}
