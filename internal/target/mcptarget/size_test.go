package mcptarget_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/internal/testing/mcptest"
)

// overBothTransports runs a test with a server whose tool gives result, and a target with further settings.
func overBothTransports(t *testing.T, settings string, result *sdk.CallToolResult, test func(rig)) {
	for _, stdio := range []bool{false, true} {
		server := mcptest.Start(t, mcptest.Options{Stdio: stdio, Revision: "2025-11-25"})
		server.Handle("act", func(mcptest.Call) (*sdk.CallToolResult, error) { return result, nil })
		test(plainRig(t, t.TempDir(), fmt.Sprintf("mcp: {%s}, %s", server.Setting(), settings)))
	}
}

func TestALargeResultArrivesWholeByDefault(t *testing.T) {
	t.Parallel()
	image, text := bytes.Repeat([]byte{1, 2, 250}, 300_000), strings.Repeat("ten bytes.", 1_000_000)
	result := mcptest.Text(text)
	result.Content = append(result.Content, &sdk.ImageContent{MIMEType: "image/png", Data: image})
	want := fmt.Sprintf(`{"content":[{"text":"%s","type":"text"},{"data":"%s","mimeType":"image/png","type":"image"}]}`,
		text, base64.StdEncoding.EncodeToString(image))
	overBothTransports(t, "", result, func(r rig) {
		if answer := r.send("write", "{}"); answer.Outcome != target.Applied || string(answer.Result) != want {
			t.Errorf("got %s with %d bytes, want %d: %s", answer.Outcome, len(answer.Result), len(want), answer.Problem)
		}
	})
}

func TestAWriteOverMaxResponseIsAppliedOnlyIfItIsNoError(t *testing.T) {
	t.Parallel()
	const limit, rule = "max_response: 64KiB", `, outcomes: [{when: 'response.text.contains("x")', is: refused}]`
	text := strings.Repeat(`"}], "isError": false} \`, 10_000)
	var deep any
	for range 200 {
		deep = []any{deep}
	}
	for _, c := range []struct {
		settings string
		result   *sdk.CallToolResult
		want     target.Outcome
		problem  string
	}{
		{limit, mcptest.Text(text), target.Applied, "max_response"},
		{limit, mcptest.Error(text), target.Unknown, "max_response"},
		{limit + rule, mcptest.Text(text), target.Unknown, "max_response"},
		{limit, &sdk.CallToolResult{StructuredContent: map[string]any{"a": deep}}, target.Applied, "levels deep"},
	} {
		overBothTransports(t, c.settings, c.result, func(r rig) {
			answer := r.send("write", "{}")
			if answer.Outcome != c.want || answer.Result != nil || !strings.Contains(answer.Problem, c.problem) {
				t.Errorf("got %+v, want %s for %s", answer, c.want, c.problem)
			}
			if read := r.send("read", "{}"); read.Outcome != target.Refused || !read.TooLarge {
				t.Errorf("the read gave %+v", read)
			}
		})
	}
}
