package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign/countersign/internal/testing/porttest"
)

// mcpConfiguration raises only the limit that would cap the load. The event log cannot be turned off.
const mcpConfiguration = `
listen: %s
database_url: %q
agents: {helper: {tools: [read], limits: {per_minute: 100000000}}}
targets: {files: {mcp: {command: [%q, mcp-server]}}}
tools:
  read:
    description: Read a file.
    kind: read
    target: files
    params: {type: object, required: [path], properties: {path: {type: string}}}
    call: {tool: read, arguments: "{{ params }}"}
`

var fileText = strings.Repeat("A line of the file that is read\n", 32)

// serveMCP is an MCP server over stdio, whose one tool returns 1 KiB of text.
func serveMCP() {
	server := sdk.NewServer(&sdk.Implementation{Name: "files", Version: "1"}, nil)
	server.AddTool(&sdk.Tool{Name: "read", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fileText}}}, nil
	})
	if err := server.Run(context.Background(), &sdk.StdioTransport{}); err != nil {
		log.Print(err)
	}
}

// reader is the official client, connected to the server in one way.
type reader struct {
	name    string
	session *sdk.ClientSession
	samples []time.Duration
}

// measureMCP reads from the server directly, through mcp-proxy and through /mcp/plain, in turns.
func measureMCP(ctx context.Context, r *rig) error {
	session, err := connect(ctx, &sdk.CommandTransport{Command: exec.CommandContext(ctx, r.self, "mcp-server")})
	if err != nil {
		return err
	}
	defer session.Close()
	direct := &reader{name: "directly", session: session}

	proxy, session, err := startProxy(ctx, r)
	if err != nil {
		return err
	}
	defer proxy.stop()
	proxied := &reader{name: "mcp-proxy", session: session}

	readers := []*reader{direct, proxied}
	for name := range strings.SplitSeq(*contenders, ",") {
		if r.buildOf(name) == "" {
			continue
		}
		e, session, err := startFronted(ctx, r, r.buildOf(name))
		if err != nil {
			return err
		}
		defer e.stop()
		readers = append(readers, &reader{name: name, session: session})
	}
	if err := timeReads(ctx, readers); err != nil {
		return err
	}
	fmt.Printf("\nA read of 1 KiB from an MCP server over stdio, idle: %d samples\n", *sampleCount)
	for _, reader := range readers {
		p50 := ms(percentile(reader.samples, 50))
		fmt.Printf("  %-12s p50 %5.2f ms  p99 %5.2f ms  %.2f x mcp-proxy at p50\n",
			reader.name, p50, ms(percentile(reader.samples, 99)), p50/ms(percentile(proxied.samples, 50)))
	}
	return nil
}

// startProxy puts npm's mcp-proxy, which keeps no record, in front of the server.
func startProxy(ctx context.Context, r *rig) (*engine, *sdk.ClientSession, error) {
	port, err := porttest.Free()
	if err != nil {
		return nil, nil, err
	}
	e := &engine{url: fmt.Sprintf("http://127.0.0.1:%d", port), readyPath: "/ping"}
	err = e.launch(ctx, r.dir, "mcp-proxy",
		"--host", "127.0.0.1", "--port", strconv.Itoa(port), "--server", "stream", "--", r.self, "mcp-server")
	if err != nil {
		e.stop()
		return nil, nil, err
	}
	return e.connect(ctx, "/mcp", client)
}

// startFronted puts a build of Countersign in front of the server.
func startFronted(ctx context.Context, r *rig, binary string) (*engine, *sdk.ClientSession, error) {
	e, databaseURL, err := r.newEngine(ctx)
	if err != nil {
		return nil, nil, err
	}
	key, err := e.serve(ctx, r, binary, fmt.Sprintf(mcpConfiguration, e.address(), databaseURL, r.self))
	if err != nil {
		e.stop()
		return nil, nil, err
	}
	return e.connect(ctx, "/mcp/plain", &http.Client{Transport: bearer(key)})
}

// connect opens a session that ends with the engine. If it cannot, it stops the engine.
func (e *engine) connect(ctx context.Context, path string, with *http.Client) (*engine, *sdk.ClientSession, error) {
	session, err := connect(ctx, &sdk.StreamableClientTransport{Endpoint: e.url + path, HTTPClient: with})
	if err != nil {
		e.stop()
		return nil, nil, err
	}
	e.cleanUp = append(e.cleanUp, func() { _ = session.Close() })
	return e, session, nil
}

func connect(ctx context.Context, transport sdk.Transport) (*sdk.ClientSession, error) {
	return sdk.NewClient(&sdk.Implementation{Name: "bench", Version: "1"}, nil).Connect(ctx, transport, nil)
}

type bearer string

func (key bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(key))
	return client.Transport.RoundTrip(request)
}

func timeReads(ctx context.Context, readers []*reader) error {
	for n := range latencyWarmUp + *sampleCount {
		for _, reader := range readers {
			time.Sleep(rest)
			start := time.Now()
			if err := read(ctx, reader.session, n); err != nil {
				return fmt.Errorf("%s: %w", reader.name, err)
			}
			if n >= latencyWarmUp {
				reader.samples = append(reader.samples, time.Since(start))
			}
		}
	}
	return nil
}

func read(ctx context.Context, session *sdk.ClientSession, n int) error {
	call := &sdk.CallToolParams{Name: "read", Arguments: map[string]any{"path": strconv.Itoa(n)}}
	result, err := session.CallTool(ctx, call)
	if err != nil {
		return err
	}
	if text, _ := result.Content[0].(*sdk.TextContent); text == nil || text.Text != fileText {
		return fmt.Errorf("the read gave %+v", result.Content[0])
	}
	return nil
}
