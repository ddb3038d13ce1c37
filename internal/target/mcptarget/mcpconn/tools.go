package mcpconn

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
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
	} `json:"annotations"`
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
