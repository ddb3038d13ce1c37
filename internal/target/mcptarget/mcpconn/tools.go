package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign/countersign/internal/target"
)

// These bound a list of tools, so that a server which pages for ever cannot fill our memory.
const maxToolPages, maxToolBytes = 1000, 64 << 20

// Tool is a tool as a server lists it.
type Tool struct {
	Name        string         `json:"name"`
	Title       string         `json:"title"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"inputSchema"`
	Annotations struct {
		Title       string `json:"title"`
		ReadOnly    *bool  `json:"readOnlyHint"`
		Destructive *bool  `json:"destructiveHint"`
		OpenWorld   *bool  `json:"openWorldHint"`
	} `json:"annotations"`
	// Server is what the server that listed it calls itself.
	Server string `json:"-"`
}

// listTools follows an empty cursor like any other, as the specification says. Some servers mean the end by it,
// and then give an error or their first page again. So the list also ends where it leads to nothing new.
func (s *session) listTools(ctx context.Context) ([]Tool, error) {
	var tools []Tool
	listed, followed := map[string]bool{}, map[string]bool{}
	params, size := map[string]any{}, 0
	for pages := 0; pages < maxToolPages && size < maxToolBytes; pages++ {
		var page struct {
			Tools []Tool  `json:"tools"`
			Next  *string `json:"nextCursor"`
		}
		err := s.ask(ctx, "tools/list", params, &page)
		if params["cursor"] == "" && errors.As(err, new(*RPCError)) {
			return tools, nil
		} else if err != nil {
			return nil, err
		}
		before := len(tools)
		for _, tool := range page.Tools {
			if !listed[tool.Name] {
				listed[tool.Name] = true
				tool.Server = s.server
				tools = append(tools, tool)
				size += 200 + len(tool.Name) + len(tool.Title) + len(tool.Description) + len(tool.InputSchema)
			}
		}
		if page.Next == nil || followed[*page.Next] && len(tools) == before {
			return tools, nil
		}
		followed[*page.Next] = true
		size += len(*page.Next)
		params = map[string]any{"cursor": *page.Next}
	}
	return nil, errors.New("the server's list of tools does not end")
}

// relistAfter is how long a session trusts a list of tools. A remote server can get a new release with no new session.
const relistAfter = time.Minute

// ErrToolWrites refuses a call with MustOnlyRead. Nothing was sent.
var ErrToolWrites = errors.New("the server says that this tool writes")

// writingTools names the tools that a server said write, when it was last asked.
type writingTools struct {
	names    map[string]bool
	listedAt time.Time
}

// Writes reports whether the server says that the tool changes something. Some SDKs omit a false readOnlyHint.
func (t Tool) Writes() bool {
	if hint := t.Annotations.ReadOnly; hint != nil {
		return !*hint
	}
	return t.Annotations.Destructive != nil && *t.Annotations.Destructive
}

// IsOpenWorld reports whether the server states that the tool deals with the outside world. MCP takes that to be true
// of a tool that says nothing, but so many say nothing that it would tell none apart.
func (t Tool) IsOpenWorld() bool {
	return t.Annotations.OpenWorld != nil && *t.Annotations.OpenWorld
}

// checkOnlyReads returns ErrToolWrites if the server says that the tool writes. It also fails if it cannot ask.
func (s *session) checkOnlyReads(ctx context.Context, tool string) (err error) {
	writing := s.writing.Load()
	if writing == nil || time.Since(writing.listedAt) > relistAfter {
		writing, err = s.listWritingTools(ctx)
		if err != nil {
			return err
		}
		s.writing.Store(writing)
	}
	if writing.names[tool] {
		return ErrToolWrites
	}
	return nil
}

func (s *session) listWritingTools(ctx context.Context) (*writingTools, error) {
	tools, err := s.listTools(ctx)
	refusal, _ := errors.AsType[*RPCError](err)
	switch {
	case refusal != nil && refusal.Code == CodeMethodNotFound: // It has no list, and so says nothing.
	case refusal != nil && s.isWrongRevision(Reply{Error: refusal}):
		s.retire()
		return nil, &target.NotSentError{Cause: errSessionExpired}
	case errors.Is(err, target.ErrReplyTooLarge):
		return nil, fmt.Errorf("the server's list of tools, which says whether this one only reads, is too long: %w",
			err)
	case err != nil:
		return nil, fmt.Errorf("the server was asked whether this tool only reads: %w", err)
	}
	writing := &writingTools{names: map[string]bool{}, listedAt: time.Now()}
	for _, tool := range tools {
		writing.names[tool.Name] = tool.Writes()
	}
	return writing, nil
}
